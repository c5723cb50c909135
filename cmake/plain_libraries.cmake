# These install no CMake package.
foreach(name sndfile mpg123 soxr matio)
  if(NOT TARGET antiphase::${name})
    find_path(${name}_INCLUDE_DIR ${name}.h REQUIRED)
    find_library(${name}_LIBRARY ${name} REQUIRED)
    add_library(antiphase::${name} UNKNOWN IMPORTED)
    set_target_properties(antiphase::${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endforeach()
