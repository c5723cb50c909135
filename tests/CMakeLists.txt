find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support support/problem.cpp support/textbook.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC antiphase::kernel GTest::gmock GTest::gtest_main)

# Links without LibTorch, which shows that the kernel does not need it.
add_executable(kernel_tests kernel/convolver_test.cpp kernel/fxlms_test.cpp)
target_link_libraries(kernel_tests PRIVATE test_support)
gtest_discover_tests(kernel_tests)
