#include "antiphase/io/mat.hpp"

#include <fmt/ranges.h>
#include <matio.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>

#include "antiphase/core/error.hpp"
#include "antiphase/core/text.hpp"

namespace antiphase::io {
namespace {

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

// matio's log and HDF5 are global, so one file is open at a time.
std::mutex matio_mutex;
std::string matio_complaint;

// matio reports a cut-off file only through its log.
void keep_complaint(int level, const char* message) {
  if (level <= MATIO_LOG_LEVEL_WARNING) matio_complaint = message;
}

template <class T>
std::vector<double> converted(const matvar_t& variable, Index size) {
  const auto* values = static_cast<const T*>(variable.data);
  return {values, values + size};
}

std::vector<double> values_of(const matvar_t& variable, Index size) {
  switch (variable.class_type) {
    case MAT_C_SINGLE:
      return converted<float>(variable, size);
    case MAT_C_INT8:
      return converted<int8_t>(variable, size);
    case MAT_C_UINT8:
      return converted<uint8_t>(variable, size);
    case MAT_C_INT16:
      return converted<int16_t>(variable, size);
    case MAT_C_UINT16:
      return converted<uint16_t>(variable, size);
    case MAT_C_INT32:
      return converted<int32_t>(variable, size);
    case MAT_C_UINT32:
      return converted<uint32_t>(variable, size);
    case MAT_C_INT64:
      return converted<int64_t>(variable, size);
    case MAT_C_UINT64:
      return converted<uint64_t>(variable, size);
    default:
      return converted<double>(variable, size);
  }
}

struct Entry {
  std::string name;
  std::vector<Index> shape;
  bool numeric;
  bool complex;

  bool is_scalar() const { return numeric && std::ranges::count(shape, 1) == std::ssize(shape); }
  bool is_rate() const {
    const std::string key = lower(name);
    return is_scalar() && (key == "fs" || key == "rate" || key == "sample_rate" || key == "sr");
  }
  bool is_uncertainty() const { return is_scalar() && lower(name) == "uncertainty"; }
};

class MatReader {
 public:
  explicit MatReader(const Path& path) : name_(path.string()) {
    require_file(path);
    matio_complaint.clear();
    Mat_LogInitFunc("antiphase", keep_complaint);
    file_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    if (!file_) refuse_damaged();
    while (const Variable info{Mat_VarReadNextInfo(file_.get()), Mat_VarFree}) {
      if (info->name == nullptr || info->dims == nullptr) continue;
      entries_.push_back({info->name,
                          {info->dims, info->dims + info->rank},
                          info->class_type >= MAT_C_DOUBLE && info->class_type <= MAT_C_UINT64,
                          info->isComplex != 0});
    }
    if (entries_.empty()) refuse_damaged();
  }

  const std::vector<Entry>& entries() const { return entries_; }

  Array read(const Entry& entry) {
    const std::string label = name_ + ":" + entry.name;
    if (!entry.numeric) {
      refuse("{} is a struct, a cell, text or sparse. Save it as a plain numeric array.", label);
    }
    if (entry.complex) refuse("{} holds complex numbers. Save real samples.", label);
    const Index size = checked_size(label, entry.shape);
    const Variable variable{Mat_VarRead(file_.get(), entry.name.c_str()), Mat_VarFree};
    if (!variable || variable->data == nullptr || !matio_complaint.empty() ||
        variable->nbytes < size * Mat_SizeOfClass(variable->class_type)) {
      refuse_damaged();
    }
    return from_column_major({entry.shape, values_of(*variable, size)});
  }

 private:
  [[noreturn]] void refuse_damaged() const {
    refuse("{} is cut off, damaged or no MATLAB file{}. Save it again with save -v7.", name_,
           matio_complaint.empty() ? "" : " (" + matio_complaint + ")");
  }

  std::scoped_lock<std::mutex> lock_{matio_mutex};
  std::string name_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_{nullptr, Mat_Close};
  std::vector<Entry> entries_;
};

const Entry& choose(const Path& path, const std::vector<Entry>& entries,
                    const std::string& wanted) {
  std::vector<const Entry*> matches;
  std::vector<std::string> listed;
  for (const Entry& entry : entries) {
    listed.push_back(fmt::format("{} ({})", entry.name, fmt::join(entry.shape, "x")));
    if (wanted.empty() ? entry.numeric && !entry.is_scalar() : entry.name == wanted) {
      matches.push_back(&entry);
    }
  }
  if (matches.size() == 1) return *matches[0];
  if (!wanted.empty()) {
    refuse("{} has no variable '{}'. Name one of: {}.", path.string(), wanted,
           fmt::join(listed, ", "));
  }
  const auto is_data = [](const Entry& entry) {
    return !entry.is_rate() && !entry.is_uncertainty();
  };
  if (std::ranges::count_if(entries, is_data) == 1) return *std::ranges::find_if(entries, is_data);
  refuse("{0} holds several variables: {1}. Name the one to read, as in '{0}:NAME'.", path.string(),
         fmt::join(listed, ", "));
}

}  // namespace

MatVariable read_mat(const Path& path, const std::string& variable) {
  MatReader reader(path);
  MatVariable result{reader.read(choose(path, reader.entries(), variable))};
  const auto rate = std::ranges::find_if(reader.entries(), &Entry::is_rate);
  if (rate != reader.entries().end()) result.rate = reader.read(*rate).values[0];
  if (!std::isfinite(result.rate) || result.rate < 0)
    refuse("{} states the rate {}. Mend or remove that variable.", path.string(), result.rate);
  const auto uncertainty = std::ranges::find_if(reader.entries(), &Entry::is_uncertainty);
  if (uncertainty != reader.entries().end()) {
    const double share = reader.read(*uncertainty).values[0];
    if (std::isfinite(share) && share >= 0) result.uncertainty = share;
  }
  return result;
}

std::vector<std::string> mat_variable_names(const Path& path) {
  const MatReader reader(path);
  std::vector<std::string> names;
  for (const Entry& entry : reader.entries()) names.push_back(entry.name);
  return names;
}

void write_mat(const Path& path, const std::string& variable, const MatVariable& contents) {
  {
    const std::scoped_lock lock(matio_mutex);
    const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(
        Mat_CreateVer(path.c_str(), nullptr, MAT_FT_MAT5), Mat_Close);
    const auto write = [&](const std::string& name, const Array& array) {
      // Row-major values are the column-major values of the reversed shape, and the other way
      // round.
      const Array stored =
          from_column_major({{array.shape.rbegin(), array.shape.rend()}, array.values});
      const std::vector<size_t> shape(array.shape.begin(), array.shape.end());
      const Variable created{
          Mat_VarCreate(name.c_str(), MAT_C_DOUBLE, MAT_T_DOUBLE, static_cast<int>(shape.size()),
                        shape.data(), stored.values.data(), 0),
          Mat_VarFree};
      if (!file || !created || Mat_VarWrite(file.get(), created.get(), MAT_COMPRESSION_NONE) != 0) {
        refuse("Cannot write {}. Choose another place with --out.", path.string());
      }
    };
    write(variable, contents.array);
    if (contents.uncertainty) write("uncertainty", {{1, 1}, {*contents.uncertainty}});
    write("fs", {{1, 1}, {contents.rate}});
  }
  // matio does not check its writes, so a full disk shows only when the file is read back.
  if (read_mat(path, variable).rate != contents.rate) {
    refuse("Cannot write all of {}. Free some space, or choose another place with --out.",
           path.string());
  }
}

}  // namespace antiphase::io
