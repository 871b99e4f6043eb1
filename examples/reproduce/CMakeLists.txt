find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
add_library(possibility_download INTERFACE)
target_link_libraries(possibility_download INTERFACE CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto)

possibility_unit(classification hot classification.cpp protocol.cpp methods.cpp
  datasets.cpp strokes.cpp)
target_link_libraries(unit_classification PRIVATE possibility_download)
possibility_unit(analyses hot projection.cpp fine_tuning.cpp corruptions.cpp)
# With the regressor that `fit` uses, so that it is compiled once.
target_sources(unit_regressor PRIVATE regression.cpp)
possibility_unit(tracking hot tracking/runs.cpp)
possibility_unit(verify hot verify.cpp)
possibility_unit(demo cold demo.cpp)
possibility_unit(studies cold reproduce.cpp study.cpp tables.cpp shift.cpp sweeps.cpp
  leave_one_out.cpp detectors.cpp curves.cpp uci.cpp tracking/report.cpp)

possibility_program(command_demo commands/demo COMMANDS demo UNITS classification demo)
possibility_program(command_verify commands/verify COMMANDS verify UNITS verify)
possibility_program(command_reproduce commands/reproduce COMMANDS reproduce
  UNITS classification analyses regressor csv tracking studies)
