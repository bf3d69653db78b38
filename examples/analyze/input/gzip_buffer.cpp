#include "input/gzip_buffer.hpp"

#include <filesystem>
#include <format>
#include <system_error>

namespace analyze {

GzipBuffer::GzipBuffer(const std::string& path) : file_(nullptr, gzclose) {
  if (!std::filesystem::is_regular_file(path)) {
    throw std::runtime_error(path + " is not a regular file that can be read");
  }
  file_.reset(gzopen(path.c_str(), "rbe"));
  if (const int error = errno; !file_) {
    throw std::system_error(error, std::generic_category(), "cannot read " + path);
  }
}

std::streamsize GzipBuffer::xsgetn(char* destination, std::streamsize count) {
  const std::size_t size = gzfread(destination, 1, static_cast<std::size_t>(count), file_.get());
  int status = Z_OK;
  if (const char* message = gzerror(file_.get(), &status); status != Z_OK) {
    throw std::runtime_error(std::format("cannot read {}{}", message,
                                         status == Z_BUF_ERROR || status == Z_DATA_ERROR
                                             ? "; the gzip file is damaged or truncated"
                                             : ""));
  }
  return static_cast<std::streamsize>(size);
}

GzipBuffer::pos_type GzipBuffer::seekpos(pos_type position, std::ios::openmode /*mode*/) {
  return gzseek(file_.get(), position, SEEK_SET);
}

}  // namespace analyze
