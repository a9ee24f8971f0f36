#include "depfile.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::cli {
namespace {

std::string escaped(const std::string& path) {
  if (path.find_first_of("\r\n") != std::string::npos) fail("a depfile can't name {:?}: it holds a line break", path);
  std::string text;
  size_t backslashes = 0;
  for (const char letter : path) {
    if (letter == ' ' || letter == '\t') {
      text.append(backslashes + 1, '\\');  // Backslashes are escapes only before a blank.
    } else if (letter == '#' || letter == ':') {
      text += '\\';
    } else if (letter == '$') {
      text += '$';
    }
    text += letter;
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

}  // namespace

std::string depfile_text(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs) {
  std::string text;
  for (const std::string& output : outputs) text += (text.empty() ? "" : " ") + escaped(output);
  text += ':';
  for (const std::string& input : inputs) text += " \\\n  " + escaped(input);
  return text + '\n';
}

}  // namespace spate::cli
