# The folders that use LibTorch. Its headers take longer to compile than our code does, so they are
# precompiled, and each folder is compiled as one file.
add_library(antiphase_autograd OBJECT)
foreach(folder adapt compile losses models optim plant processors)
  sources_in(sources ${folder})
  list(FILTER sources EXCLUDE REGEX "/gpu_(cuda|absent).cpp$")
  target_sources(antiphase_autograd PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_link_libraries(antiphase_autograd PUBLIC antiphase_kernel torch)
target_include_directories(antiphase_autograd SYSTEM PUBLIC ${TORCH_INCLUDE_DIRS})
precompile_headers(antiphase_autograd <torch/fft.h> <torch/nn/module.h> <torch/optim.h>)
if(NOT ANTIPHASE_SEPARATE_FILES)
  set_target_properties(antiphase_autograd PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()

sources_in(sources io jobs/* loop report session setup signals simulation study)
add_library(antiphase $<TARGET_OBJECTS:antiphase_autograd> ${sources})
add_library(antiphase::antiphase ALIAS antiphase)
precompile_headers(antiphase)
target_include_directories(antiphase SYSTEM PUBLIC "$<BUILD_INTERFACE:${TORCH_INCLUDE_DIRS}>")
target_link_libraries(antiphase
  PUBLIC antiphase_kernel torch
  PRIVATE ${CMAKE_DL_LIBS} antiphase::sndfile antiphase::mpg123 antiphase::soxr antiphase::matio
          $<BUILD_INTERFACE:tomlplusplus::tomlplusplus> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(ANTIPHASE_CUDA)
  add_library(antiphase_cuda OBJECT kernel/cuda/launch.cu)
  target_include_directories(antiphase_cuda PRIVATE ../include .)
  set_target_properties(antiphase_cuda PROPERTIES CUDA_STANDARD 17)
  target_sources(antiphase PRIVATE processors/gpu_cuda.cpp $<TARGET_OBJECTS:antiphase_cuda>)
  target_link_libraries(antiphase PRIVATE CUDA::cudart)
else()
  target_sources(antiphase PRIVATE processors/gpu_absent.cpp)
endif()
