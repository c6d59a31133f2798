# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_WMPREDICT_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(wmpredict_examples CXX)

find_package(wmpredict 0.1 REQUIRED)

foreach(example node_at_peak temporaries)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE wmpredict::trace)
endforeach()
