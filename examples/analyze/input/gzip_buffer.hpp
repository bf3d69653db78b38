#pragma once

#include <zlib.h>

#include <memory>
#include <streambuf>
#include <string>

namespace analyze {

/// The bytes of a file, decompressed if it is gzip. It supports `std::istream::read` and `seekg`.
/// Read errors are thrown, so the stream's exception mask must include `badbit`.
class GzipBuffer : public std::streambuf {
 public:
  /// Throws if `path` is not a regular file that can be opened.
  explicit GzipBuffer(const std::string& path);

 protected:
  std::streamsize xsgetn(char* destination, std::streamsize count) override;
  pos_type seekpos(pos_type position, std::ios::openmode mode) override;

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace analyze
