#include "shrink.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace spate::test::differential {
namespace {

ptrdiff_t opened_by(const std::string& line) { return std::ranges::count(line, '{') - std::ranges::count(line, '}'); }

bool starts_statement(const std::string& line) { return line.at(line.find_first_not_of(' ')) != '}'; }

}  // namespace

Case shrink(Case failing, const std::function<bool(const Case&)>& still_fails) {
  std::vector<std::string> lines;
  for (const auto line : std::views::split(failing.source, '\n')) {
    if (!line.empty()) lines.push_back(std::string(std::string_view(line)) + '\n');
  }
  for (size_t first = lines.size(); first-- > failing.first_removable_line;) {
    if (!starts_statement(lines[first])) continue;
    size_t end = first + 1;
    for (ptrdiff_t open = opened_by(lines[first]); open > 0; ++end) open += opened_by(lines.at(end));

    Case smaller = failing;
    smaller.source.clear();
    for (size_t i = 0; i < lines.size(); ++i) {
      if (i < first || i >= end) smaller.source += lines[i];
    }
    if (!still_fails(smaller)) continue;
    failing = std::move(smaller);
    lines.erase(lines.begin() + static_cast<ptrdiff_t>(first), lines.begin() + static_cast<ptrdiff_t>(end));
  }
  return failing;
}

}  // namespace spate::test::differential
