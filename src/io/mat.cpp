#include "io/mat.hpp"

#include <matio.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <mutex>

#include "antiphase/core/error.hpp"
#include "mat_tree.hpp"

namespace antiphase::io {
namespace {

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

// matio's log and HDF5 are global, so one file is open at a time.
std::mutex matio_mutex;
std::string matio_complaint;

// matio reports damage only through its log. It also complains there of what it merely cannot
// read, such as a MATLAB string, so a complaint counts only against the value being read.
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

// After its header, a version 5 file is a row of elements, each a type, a size and that many bytes.
bool ends_inside_an_element(const Path& path) {
  constexpr Index kHeaderBytes = 128, kTagBytes = 8;
  std::ifstream file(path, std::ios::binary);
  const bool big_endian = file.seekg(kHeaderBytes - 2).get() == 'M';
  const auto size = static_cast<Index>(file_size(path));
  Index at = kHeaderBytes;
  while (at + kTagBytes <= size) {
    std::uint32_t bytes = 0;
    file.seekg(at + 4).read(reinterpret_cast<char*>(&bytes), sizeof bytes);
    at += kTagBytes + (big_endian ? __builtin_bswap32(bytes) : bytes);
  }
  return at > size;
}

// Lists a binary file as a tree, whose values are read only when they are asked for.
class MatReader {
 public:
  explicit MatReader(const Path& path) : name_(path.string()) {
    matio_complaint.clear();
    Mat_LogInitFunc("antiphase", keep_complaint);
    file_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    if (!file_ || (Mat_GetVersion(file_.get()) == MAT_FT_MAT5 && ends_inside_an_element(path)))
      refuse_damaged();
    while (Variable info{Mat_VarReadNextInfo(file_.get()), Mat_VarFree}) {
      // MATLAB keeps the contents of its objects in a variable with no name.
      if (info->name != nullptr && *info->name != '\0')
        root_.children.push_back(node_of(info.get(), info->name, 0));
      variables_.push_back(std::move(info));
    }
    if (variables_.empty()) refuse_damaged();
  }

  const MatNode& root() const { return root_; }

 private:
  MatNode node_of(matvar_t* info, const char* name, int depth) {
    MatNode node{name == nullptr ? "" : name, MatNode::Kind::kOther};
    if (info == nullptr || info->dims == nullptr || depth > kMostMatDepth) return node;
    node.shape.assign(info->dims, info->dims + info->rank);
    const size_t members = info->data == nullptr ? 0 : info->nbytes / sizeof(matvar_t*);
    if (info->class_type == MAT_C_CELL) {
      node.kind = MatNode::Kind::kCell;
      for (size_t i = 0; i < members; ++i)
        node.children.push_back(node_of(Mat_VarGetCell(info, static_cast<int>(i)), "", depth + 1));
    } else if (info->class_type == MAT_C_STRUCT) {
      const size_t fields = Mat_VarGetNumberOfFields(info);
      node.kind = members == fields ? MatNode::Kind::kStruct : MatNode::Kind::kStructArray;
      if (members != fields && fields > 0) node.children.resize(ceil_div(members, fields));
      for (size_t i = 0; fields > 0 && i < members; ++i) {
        MatNode& element = members == fields ? node : node.children[i / fields];
        element.children.push_back(
            node_of(Mat_VarGetStructFieldByIndex(info, i % fields, i / fields),
                    Mat_VarGetStructFieldnames(info)[i % fields], depth + 1));
      }
    } else if (info->class_type >= MAT_C_DOUBLE && info->class_type <= MAT_C_UINT64) {
      node.kind = info->isComplex != 0 ? MatNode::Kind::kComplex : MatNode::Kind::kNumbers;
      node.read = [this, info](Index size) { return read(*info, size); };
    }
    return node;
  }

  std::vector<double> read(matvar_t& variable, Index size) {
    matio_complaint.clear();
    if ((variable.data == nullptr && Mat_VarReadDataAll(file_.get(), &variable) != 0) ||
        variable.data == nullptr || !matio_complaint.empty() ||
        variable.nbytes < size * Mat_SizeOfClass(variable.class_type)) {
      refuse_damaged();
    }
    return values_of(variable, size);
  }

  [[noreturn]] void refuse_damaged() const {
    refuse("{} is cut off, damaged or no MATLAB file{}. Save it again with save -v7.", name_,
           matio_complaint.empty() ? "" : " (" + matio_complaint + ")");
  }

  std::scoped_lock<std::mutex> lock_{matio_mutex};
  std::string name_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_{nullptr, Mat_Close};
  std::vector<Variable> variables_;
  MatNode root_;
};

template <class Use>
auto with_tree(const Path& path, const Use& use) {
  if (!is_octave_text(read_start(path))) return use(MatReader(path).root());
  const std::string text = read_file(path);
  return use(parse_octave_text(path.string(), text));
}

}  // namespace

MatVariable read_mat(const Path& path, const std::string& variable) {
  return with_tree(
      path, [&](const MatNode& root) { return read_variable(path.string(), root, variable); });
}

std::vector<std::string> mat_variable_names(const Path& path) {
  return with_tree(path, leaf_names);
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
