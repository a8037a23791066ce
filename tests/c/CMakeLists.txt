# The C examples as they ship, with warnings as errors, and the programs that test the library.
cmake_minimum_required(VERSION 3.16)
project(knnidw_tests C)

set(BUILD_SHARED_LIBS ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS ON)
# A generator expression keeps Visual Studio from adding a folder for the configuration.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}/bin>")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}/bin>")
if(NOT MSVC)
    add_compile_options(-Wall -Wextra -pedantic -Werror)
endif()

add_subdirectory(../../examples/c examples)
set_target_properties(knnidw PROPERTIES PREFIX "" SUFFIX ".library")

add_executable(fuzz fuzz.c)
target_link_libraries(fuzz PRIVATE knnidw)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    add_executable(from_cpp from_cpp.cpp)
    target_link_libraries(from_cpp PRIVATE knnidw)
endif()
