add_executable(antiphase_cli antiphase/list.cpp antiphase/main.cpp antiphase/run_plan.cpp)
set_target_properties(antiphase_cli PROPERTIES OUTPUT_NAME antiphase)
target_compile_definitions(antiphase_cli PRIVATE ANTIPHASE_VERSION="${PROJECT_VERSION}")
target_link_libraries(antiphase_cli PRIVATE antiphase::antiphase CLI11::CLI11)
