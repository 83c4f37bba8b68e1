# What the Java and C# bindings share in their builds.
include_guard()
find_program(SWIG_EXECUTABLE swig REQUIRED)

# Writes types.i, which names each struct of the headers to the language's macro for its kind.
function(gk_list_types)
  set(text "")
  foreach(header IN LISTS ARGN)
    file(STRINGS ${header} lines REGEX "^(typedef )?struct ")
    foreach(line IN LISTS lines)
      if(line MATCHES "^typedef struct ([a-z0-9_]+) {")
        string(APPEND text "%gk_options(${CMAKE_MATCH_1})\n")
      elseif(line MATCHES "^typedef struct ([a-z0-9_]+) ")
        string(APPEND text "%gk_handle(${CMAKE_MATCH_1})\n")
      elseif(line MATCHES "^struct ([A-Za-z0-9_]+)")
        string(APPEND text "%gk_address(struct ${CMAKE_MATCH_1})\n")
      endif()
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT types.i CONTENT "${text}")
endfunction()

# gk_add_managed_binding(LANGUAGE SWIG_OPTION...) generates that language's classes into generated/, and builds
# the library gk_LANGUAGE that they call. The install component LANGUAGE is that library and gk's own.
function(gk_add_managed_binding language)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/capi/include/gk/*.h)
  file(GLOB interface_files CONFIGURE_DEPENDS *.i ../*.i)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  gk_list_types(${headers})
  add_custom_command(
    OUTPUT native.c
    COMMAND ${CMAKE_COMMAND} -E rm -rf generated
    COMMAND ${CMAKE_COMMAND} -E make_directory generated
    COMMAND ${SWIG_EXECUTABLE} -${language} -module Native ${ARGN} -Werror -I${CMAKE_CURRENT_SOURCE_DIR}
            -I${PROJECT_SOURCE_DIR}/swig -I${PROJECT_SOURCE_DIR}/capi/include -outdir generated -o native.c
            ${PROJECT_SOURCE_DIR}/swig/gk.i
    DEPENDS ${headers} ${interface_files} ${CMAKE_CURRENT_BINARY_DIR}/types.i
    VERBATIM)

  add_library(gk_${language} MODULE ${CMAKE_CURRENT_BINARY_DIR}/native.c)
  target_link_libraries(gk_${language} PRIVATE gk)
  set_target_properties(gk_${language} PROPERTIES INSTALL_RPATH $ORIGIN)
  if(WIN32)
    set_target_properties(gk_${language} PROPERTIES PREFIX "")
  endif()
  install(TARGETS gk_${language} LIBRARY DESTINATION . COMPONENT ${language} EXCLUDE_FROM_ALL)
  install(FILES $<TARGET_FILE:gk> DESTINATION . COMPONENT ${language} EXCLUDE_FROM_ALL)
endfunction()
