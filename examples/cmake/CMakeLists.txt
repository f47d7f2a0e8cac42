cmake_minimum_required(VERSION 3.16)
project(verify LANGUAGES C)

add_subdirectory(drop)

add_executable(verify verify.c)
target_link_libraries(verify PRIVATE montgen::montgen)
