module example/dh

go 1.19
