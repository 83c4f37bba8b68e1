target_sources(gk_core PRIVATE
  arguments.cpp
  calls.cpp
  commands.cpp
  compilation.cpp
  dependencies.cpp
  diagnosis.cpp
  doctor.cpp
  file.cpp
  formats/cubin.cpp
  formats/elf.cpp
  formats/fatbin.cpp
  formats/pe.cpp
  formats/ptx.cpp
  lookup.cpp
  module.cpp
  names.cpp
  report.cpp
  signature.cpp
  source.cpp
  ../backend/cuda/installation.cpp
  ../backend/cuda/loaded_code.cpp
  ../backend/cuda/nvcc.cpp
  ../backend/cuda/source_compiler.cpp
  ../platform/call.cpp)
if(WIN32)
  target_sources(gk_core PRIVATE ../platform/windows_programs.cpp)
else()
  target_sources(gk_core PRIVATE ../platform/posix_programs.cpp)
endif()
