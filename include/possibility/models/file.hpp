#pragma once

// Both ready-made models in full: fitting, saving and loading. A program that only loads one
// compiles faster with serving/load_classifier.hpp or serving/load_regressor.hpp. Needs the
// `possibility::io` and `possibility::special` components.

#include <possibility/models/classifier.hpp>
#include <possibility/models/regressor.hpp>
#include <possibility/models/save.hpp>
#include <possibility/models/serving/load.hpp>
