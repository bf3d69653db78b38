#include "report/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>

namespace analyze {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_write_error(int error, const fs::path& path) {
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

void check_system_call(bool succeeded, const fs::path& path) {
  if (!succeeded) {
    throw_write_error(errno, path);
  }
}

bool is_descriptor_path(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), "/dev/fd", ignored);
}

/// The descriptor that `target` names, or the standard stream that is redirected to that file.
std::optional<int> find_descriptor(const fs::path& target) {
  const std::string name = target.filename();
  if (int descriptor = -1; is_descriptor_path(target)) {
    std::from_chars(name.data(), name.data() + name.size(), descriptor);
    return descriptor;
  }
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (std::error_code ignored;
        fs::equivalent(target, "/dev/fd/" + std::to_string(descriptor), ignored)) {
      return descriptor;
    }
  }
  return std::nullopt;
}

void write_all(int descriptor, std::string_view contents, const fs::path& path) {
  while (!contents.empty()) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    check_system_call(written >= 0, path);
    contents.remove_prefix(static_cast<std::size_t>(written));
  }
}

/// A private file in the directory of `target`, which is removed unless it replaces `target`.
class TemporaryFile {
 public:
  /// `path` is the user's name for `target`, for messages.
  TemporaryFile(fs::path target, fs::path path)
      : target_(std::move(target)),
        path_(std::move(path)),
        name_(target_.parent_path() / ".lfm-analyze.partial-XXXXXX") {
    if (const fs::file_status status = fs::status(target_);
        fs::exists(status) && !fs::is_regular_file(status)) {
      throw std::runtime_error(path_.string() + " is not a regular file, so it is not replaced");
    }
    descriptor_ = mkstemp(name_.data());
    check_system_call(descriptor_ >= 0, path_);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile(TemporaryFile&&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  TemporaryFile& operator=(TemporaryFile&&) = delete;
  ~TemporaryFile() {
    if (descriptor_ >= 0) {
      close(descriptor_);
    }
    if (!name_.empty()) {
      unlink(name_.c_str());
    }
  }

  void replace_target(std::string_view contents) {
    write_all(descriptor_, contents, path_);
    set_permissions();
    check_system_call(fsync(descriptor_) == 0, path_);
    check_system_call(close(std::exchange(descriptor_, -1)) == 0, path_);
    check_system_call(std::rename(name_.c_str(), target_.c_str()) == 0, path_);
    name_.clear();
  }

 private:
  /// Those of the target, or of a new file if there is none.
  void set_permissions() const {
    struct stat existing{};
    if (stat(target_.c_str(), &existing) != 0) {
      const mode_t mask = umask(0);
      umask(mask);
      existing.st_mode = 0666 & ~mask;
    } else if (fchown(descriptor_, existing.st_uid, existing.st_gid) != 0) {
      // Only root may change a file's owner, and only a member may keep its group.
      std::ignore = fchown(descriptor_, static_cast<uid_t>(-1), existing.st_gid);
    }
    check_system_call(fchmod(descriptor_, existing.st_mode & ~static_cast<mode_t>(S_IFMT)) == 0,
                      path_);
  }

  fs::path target_;
  fs::path path_;
  std::string name_;
  int descriptor_ = -1;
};

}  // namespace

fs::path resolve_output_path(const fs::path& path) {
  constexpr int max_link_count = 40;  // Linux's limit.
  fs::path target = fs::absolute(path);
  for (int link_count = 0; link_count <= max_link_count; ++link_count) {
    std::error_code error;
    const fs::path directory = fs::canonical(target.parent_path(), error);
    if (error) {
      throw std::system_error(error, "cannot write " + path.string() + " in the directory " +
                                         target.parent_path().string());
    }
    target = directory / target.filename();
    if (is_descriptor_path(target) || !fs::is_symlink(target, error)) {
      return target;
    }
    target = directory / fs::read_symlink(target);
  }
  throw_write_error(ELOOP, path);
}

void check_writable(const fs::path& path) {
  const fs::path target = resolve_output_path(path);
  if (const std::optional<int> descriptor = find_descriptor(target)) {
    if (const int flags = fcntl(*descriptor, F_GETFL);
        flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
      throw_write_error(EBADF, path);
    }
  } else if (fs::is_character_file(target)) {
    check_system_call(access(target.c_str(), W_OK) == 0, path);
  } else {
    const TemporaryFile probe(target, path);
  }
}

void write_file(const fs::path& path, std::string_view contents) {
  const fs::path target = resolve_output_path(path);
  std::cout.flush();  // The target may be the standard output.
  if (const std::optional<int> descriptor = find_descriptor(target)) {
    write_all(*descriptor, contents, path);
  } else if (fs::is_character_file(target)) {
    check_system_call((std::ofstream(target) << contents << std::flush).good(), path);
  } else {
    TemporaryFile(target, path).replace_target(contents);
  }
}

}  // namespace analyze
