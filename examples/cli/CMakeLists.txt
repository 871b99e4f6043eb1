find_package(CLI11 REQUIRED)
find_package(Iconv REQUIRED)
if(NOT TARGET possibility::table)
  message(FATAL_ERROR "The program needs zlib, nlohmann-json, Boost, utf8proc and Howard Hinnant's date; see docs/building.md")
endif()

# libcsv has no CMake package.
find_path(csv_INCLUDE_DIR csv.h REQUIRED)
find_library(csv_LIBRARY csv REQUIRED)
add_library(possibility_csv INTERFACE)
target_include_directories(possibility_csv SYSTEM INTERFACE "${csv_INCLUDE_DIR}")
target_link_libraries(possibility_csv INTERFACE "${csv_LIBRARY}" Iconv::Iconv)

possibility_unit(classifier hot networks/classifier.cpp)
possibility_unit(regressor hot networks/regressor.cpp)
possibility_unit(estimators hot networks/estimators.cpp)
possibility_unit(predict hot predict.cpp)
possibility_unit(score hot score.cpp)
possibility_unit(csv hot csv/dialect.cpp csv/reader.cpp)
possibility_unit(fit warm fit.cpp)
possibility_unit(fit_summary cold fit_summary.cpp)
possibility_unit(table_flags cold table_flags.cpp)
possibility_unit(flags cold flags.cpp)
target_compile_definitions(unit_flags PRIVATE POSSIBILITY_VERSION="${PROJECT_VERSION}")
target_link_libraries(unit_flags PRIVATE CLI11::CLI11)

possibility_program(command_fit commands/fit COMMANDS fit
  UNITS classifier regressor estimators csv fit fit_summary table_flags)
possibility_program(command_predict commands/predict COMMANDS predict
  UNITS classifier regressor estimators csv predict table_flags)
possibility_program(command_score commands/score COMMANDS score UNITS csv score table_flags)
