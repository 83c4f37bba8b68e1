# Builds for any x86-64 Linux with glibc 2.28 or later, with conda-forge's GCC and sysroot, which
# packaging/tools.sh installs. The C++ runtime is linked in, since older systems have none for C++20.
cmake_path(SET environment NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/tools/linux)
set(CMAKE_C_COMPILER ${environment}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${environment}/bin/x86_64-conda-linux-gnu-g++)
foreach(kind EXE SHARED MODULE)
  # conda's own specs would write the environment's path into every binary.
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-specs=builtin.specs -static-libstdc++ -static-libgcc -Wl,-z,relro,-z,now,--as-needed")
endforeach()
