# The unit tests replay the stored inputs through the code that the fuzzer runs.
find_package(ZLIB REQUIRED)
add_library(trace_fuzz_target OBJECT trace_fuzzer.cpp)
target_link_libraries(trace_fuzz_target PUBLIC wmpredict_analysis ZLIB::ZLIB)
target_link_libraries(unit_tests PRIVATE trace_fuzz_target)

if(WMPREDICT_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(trace_fuzzer)
  target_link_libraries(trace_fuzzer PRIVATE trace_fuzz_target)
  target_link_options(trace_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
