# The files that include LibTorch. Its headers take longer to compile than our code does, so they
# are precompiled, and the files are compiled a few at a time.
add_library(antiphase_autograd OBJECT
  adapt/adaptive_filter.cpp
  adapt/autograd_adapter.cpp
  adapt/filtered_reference.cpp
  adapt/fused_loop.cpp
  adapt/step_control.cpp
  losses/absolute.cpp
  losses/correntropy.cpp
  losses/effort.cpp
  losses/group.cpp
  losses/huber.cpp
  losses/l1.cpp
  losses/l2.cpp
  losses/logarithmic.cpp
  losses/pnorm.cpp
  losses/power_limit.cpp
  losses/smooth.cpp
  losses/squared.cpp
  losses/typed.cpp
  models/anfis.cpp
  models/anfis_controller.cpp
  models/anfis_model.cpp
  models/convolution.cpp
  models/cpu_convolution.cpp
  models/expansion.cpp
  models/filterbank.cpp
  models/fir.cpp
  models/flann.cpp
  models/hybrid_learning.cpp
  models/members.cpp
  models/mlp.cpp
  models/subband_fir.cpp
  models/tensors.cpp
  models/torch_file.cpp
  models/volterra.cpp
  optim/adagrad.cpp
  optim/adam.cpp
  optim/adamw.cpp
  optim/back_off.cpp
  optim/curvature.cpp
  optim/gass.cpp
  optim/kalman.cpp
  optim/newton.cpp
  optim/observing_optimizer.cpp
  optim/rls.cpp
  optim/rmsprop.cpp
  optim/sgd.cpp
  optim/vss.cpp
  sim/autograd_engine.cpp
  sim/plant.cpp
  sim/subband_engine.cpp
  sim/torch_engine.cpp
  sim/wiener.cpp)
target_link_libraries(antiphase_autograd PUBLIC antiphase_kernel torch)
target_include_directories(antiphase_autograd SYSTEM PUBLIC ${TORCH_INCLUDE_DIRS})
precompile_headers(antiphase_autograd <torch/fft.h> <torch/nn/module.h> <torch/optim.h>)
if(NOT ANTIPHASE_SEPARATE_FILES)
  set_target_properties(antiphase_autograd PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
endif()

add_library(antiphase
  $<TARGET_OBJECTS:antiphase_autograd>
  adapt/kernel_adapter.cpp
  experiment/anc_inputs.cpp
  experiment/as_recorded.cpp
  experiment/backend_choice.cpp
  experiment/bound.cpp
  experiment/cancel_inputs.cpp
  experiment/case.cpp
  experiment/checkpoint.cpp
  experiment/checkpoint_format.cpp
  experiment/clock_drift.cpp
  experiment/cost_choice.cpp
  experiment/echo_timing.cpp
  experiment/experiment.cpp
  experiment/filter_choice.cpp
  experiment/identification.cpp
  experiment/inputs.cpp
  experiment/jobs.cpp
  experiment/offset_choice.cpp
  experiment/outcome.cpp
  experiment/path_fit.cpp
  experiment/path_search.cpp
  experiment/plan.cpp
  experiment/plan_file.cpp
  experiment/reference_levels.cpp
  experiment/recording.cpp
  experiment/registry.cpp
  experiment/rehearsal.cpp
  experiment/rig.cpp
  experiment/step_search.cpp
  experiment/study.cpp
  experiment/training_choice.cpp
  experiment/validation.cpp
  experiment/uncertainty.cpp
  experiment/trials.cpp
  io/audio.cpp
  io/audio_container.cpp
  io/columns.cpp
  io/file.cpp
  io/fis.cpp
  io/input.cpp
  io/mat.cpp
  io/mat_tree.cpp
  io/mp3.cpp
  io/npy.cpp
  io/octave.cpp
  io/paths.cpp
  io/pattern.cpp
  io/spool.cpp
  io/table.cpp
  io/timing.cpp
  losses/typed_slope.cpp
  optim/schedules.cpp
  optim/step_range.cpp
  report/exports.cpp
  report/figures.cpp
  report/findings.cpp
  report/folder.cpp
  report/fuzzy_report.cpp
  report/identification_report.cpp
  report/page.cpp
  report/plot.cpp
  report/settling.cpp
  report/summary.cpp
  report/table.cpp
  report/tables.cpp
  report/writer.cpp
  sim/alignment.cpp
  sim/cuda_engine.cpp
  sim/divergence.cpp
  sim/echo.cpp
  sim/excitation.cpp
  sim/kernel_engine.cpp
  sim/kernel_loop.cpp
  sim/loop_history.cpp
  sim/meter.cpp
  sim/modelling_engine.cpp
  sim/noise.cpp
  sim/offsets.cpp
  sim/path_effects.cpp
  sim/path_modeller.cpp
  sim/scene.cpp
  sim/signal_effects.cpp
  sim/simulation.cpp
  sim/sizing.cpp
  sim/sketch.cpp
  sim/spectrum.cpp
  sim/survey.cpp
  sim/synthetic_paths.cpp
  sim/weighting.cpp)
add_library(antiphase::antiphase ALIAS antiphase)
precompile_headers(antiphase)
target_include_directories(antiphase SYSTEM PUBLIC "$<BUILD_INTERFACE:${TORCH_INCLUDE_DIRS}>")
target_link_libraries(antiphase
  PUBLIC antiphase_kernel torch
  PRIVATE antiphase::sndfile antiphase::mpg123 antiphase::soxr antiphase::matio
          $<BUILD_INTERFACE:tomlplusplus::tomlplusplus> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(ANTIPHASE_CUDA)
  add_library(antiphase_cuda OBJECT kernel/cuda/launch.cu)
  target_include_directories(antiphase_cuda PRIVATE ../include .)
  set_target_properties(antiphase_cuda PROPERTIES CUDA_STANDARD 17)
  target_sources(antiphase PRIVATE sim/gpu_cuda.cpp $<TARGET_OBJECTS:antiphase_cuda>)
  target_link_libraries(antiphase PRIVATE CUDA::cudart)
else()
  target_sources(antiphase PRIVATE sim/gpu_absent.cpp)
endif()
