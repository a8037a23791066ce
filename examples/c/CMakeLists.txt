# python -m knnidw.vendor examples/c/vendor
# cmake -S examples/c -B build/c -DCMAKE_BUILD_TYPE=Release
# cmake --build build/c --config Release
cmake_minimum_required(VERSION 3.16)
project(knnidw_examples C)

set(CMAKE_C_STANDARD 99)
set(KNNIDW_DIR "${CMAKE_CURRENT_SOURCE_DIR}/vendor" CACHE PATH "Holds knnidw.c and knnidw.h")

add_library(knnidw "${KNNIDW_DIR}/knnidw.c")
target_include_directories(knnidw PUBLIC "${KNNIDW_DIR}")
if(NOT MSVC)
    target_link_libraries(knnidw PUBLIC m)
endif()

foreach(example integral arena)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE knnidw)
endforeach()
