if(CMAKE_CROSSCOMPILING)
  find_package(Python 3.11 REQUIRED COMPONENTS Development.Module)
else()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()
find_program(SWIG_EXECUTABLE swig REQUIRED)

file(GLOB interface_files CONFIGURE_DEPENDS *.i ../*.i ${PROJECT_SOURCE_DIR}/capi/include/gk/*.h)
add_custom_command(
  OUTPUT native.c
  COMMAND ${SWIG_EXECUTABLE} -python -module _native -noproxy -threads -Werror -I${CMAKE_CURRENT_SOURCE_DIR}
          -I${PROJECT_SOURCE_DIR}/capi/include -o native.c ${PROJECT_SOURCE_DIR}/swig/gk.i
  DEPENDS ${interface_files}
  VERBATIM)

add_library(gk_python MODULE ${CMAKE_CURRENT_BINARY_DIR}/native.c)
target_compile_definitions(gk_python PRIVATE Py_LIMITED_API=0x030B0000)
target_compile_options(gk_python PRIVATE -Wno-unused-parameter)
target_include_directories(gk_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_include_directories(gk_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gk_python PRIVATE gk)
set_target_properties(gk_python PROPERTIES PREFIX "" OUTPUT_NAME _native INSTALL_RPATH $ORIGIN)
if(WIN32)
  target_link_directories(gk_python PRIVATE ${Python_LIBRARY_DIRS})
  target_link_libraries(gk_python PRIVATE python3)
  set_target_properties(gk_python PROPERTIES SUFFIX .pyd)
else()
  set_target_properties(gk_python PROPERTIES SUFFIX .abi3.so)
endif()

install(TARGETS gk_python LIBRARY DESTINATION gk COMPONENT python EXCLUDE_FROM_ALL)
install(FILES $<TARGET_FILE:gk> DESTINATION gk COMPONENT python EXCLUDE_FROM_ALL)
if(NOT SKBUILD)
  # "cmake --install BUILD --component python --prefix FOLDER" then gives a package that can be imported.
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/bindings/python/gk DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
          PATTERN __pycache__ EXCLUDE)
endif()
