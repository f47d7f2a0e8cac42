"""Instructions as data: builders, register allocation, scheduling and printers."""
