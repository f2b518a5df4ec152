// A file that may be a log of any length, read in constant memory.
#pragma once

#include "meshplan/launch/training_log.hpp"

namespace meshplan {

struct ScannedFile {
  std::string text;                     // all of a short file; of a long one, the start of its last attempt
  std::optional<TrainingLog> long_log;  // what a long one says
};

ScannedFile scan_file(const std::string& path);

}  // namespace meshplan
