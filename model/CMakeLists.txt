find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)
if(NOT TARGET yaml-cpp::yaml-cpp)  # Before 0.8 the target has no namespace.
  add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp::yaml-cpp INTERFACE yaml-cpp)
endif()

# One library per folder. Each may use only those that it links.
function(add_model_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(wmpredict_${folder} STATIC ${sources})
  target_include_directories(wmpredict_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(wmpredict_${folder} ${ARGN})
endfunction()

add_model_library(base PUBLIC fmt::fmt)
add_model_library(trace PUBLIC wmpredict_base wmpredict_format PRIVATE ZLIB::ZLIB PkgConfig::LIBDW)
add_model_library(profile PUBLIC wmpredict_trace)
add_model_library(system PUBLIC wmpredict_base PRIVATE yaml-cpp::yaml-cpp)
