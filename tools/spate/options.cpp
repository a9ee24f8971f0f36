#include "options.hpp"

#include <charconv>
#include <ranges>

namespace spate::cli {

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, ',')) parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::pair<std::string, std::string> parse_assignment(std::string_view subject, const std::string& text) {
  const size_t sign = text.find('=');
  if (sign == 0 || sign == std::string::npos) misuse("{} must be NAME=VALUE, not {:?}", subject, text);
  return {text.substr(0, sign), text.substr(sign + 1)};
}

Groups parse_sizes(std::string_view option, const std::string& text) {
  const std::vector<std::string> sizes = split_at_commas(text);
  Groups groups{1, 1, 1};
  bool sound = !sizes.empty() && sizes.size() <= groups.size();
  for (size_t axis = 0; sound && axis < sizes.size(); ++axis) {
    const std::string_view size = sizes[axis];
    const auto [end, error] = std::from_chars(size.begin(), size.end(), groups[axis]);
    sound = error == std::errc{} && end == size.end();
  }
  if (!sound) misuse("{} must be X[,Y[,Z]], each a whole number from 0 to {}, not {:?}", option, UINT32_MAX, text);
  return groups;
}

CLI::Option* add_value(CLI::App& app, const OptionText& text, const std::function<void(const std::string&)>& take) {
  const auto take_all = [take, text](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (value.empty()) misuse("{} needs {}, not an empty text", text.names, text.value);
      take(value);
    }
    return true;
  };
  return app.add_option(text.names, take_all, text.help)->type_name(text.value);
}

CLI::Option* add_value(CLI::App& app, const OptionText& text, std::string& place) {
  return add_value(app, text, [&place](const std::string& value) { place = value; });
}

void add_values(CLI::App& app, const OptionText& text, const std::function<void(const std::string&)>& take) {
  add_value(app, text, take)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

}  // namespace spate::cli
