# cmake -S . -B build && cmake --build build
# Add -DCMAKE_PREFIX_PATH=FOLDER if gk was unpacked from an archive.
cmake_minimum_required(VERSION 3.16)
project(spectrum CXX)

find_package(gk REQUIRED)
add_executable(spectrum spectrum.cpp)
target_compile_features(spectrum PRIVATE cxx_std_17)
target_link_libraries(spectrum PRIVATE gk::gk)
