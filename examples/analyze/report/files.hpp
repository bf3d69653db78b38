#pragma once

#include <filesystem>
#include <string_view>

namespace analyze {

/// The absolute path that writing to `path` affects, after following links, dangling ones included.
std::filesystem::path resolve_output_path(const std::filesystem::path& path);

/// Throws if `write_file` could not write to `path`. It changes no file.
void check_writable(const std::filesystem::path& path);

/// Writes a temporary file and renames it, so that `path` holds the old file or the whole new one.
/// A file that is replaced keeps its mode. An open descriptor such as /dev/stdout, or a character
/// device, is written to directly. Throws if any step fails.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace analyze
