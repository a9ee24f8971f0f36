#include <algorithm>

#include "spate/hub/english/numbers.hpp"
#include "spate/hub/english/rule.hpp"
#include "spate/hub/english/spelling.hpp"

// Web and e-mail addresses, telephone numbers and versions.
namespace spate::hub::english {
namespace {

constexpr std::string_view kAddressSigns =
    ".=dot|/=slash|:=colon|@=at|-=dash|_=underscore|?=question mark|==equals|&=and|#=hash|%=percent|+=plus|~=tilde";

std::string address_word(std::string_view letters) {
  const std::string small = lowered(letters);
  const bool is_short = small.size() <= 2 && !is_among(small, "co me my to of in on is go");
  return is_short || is_among(small, "api edu url faq") ? small + "." : std::string(letters);
}

Rule::Reading read_address(const Match& match) {
  std::string words;
  for (std::string_view rest = match[0]; !rest.empty();) {
    size_t size = 1;
    if (is_letter(rest[0])) {
      size = std::ranges::find_if_not(rest, is_letter) - rest.begin();
      words += address_word(rest.substr(0, size));
    } else if (is_digit(rest[0])) {
      size = std::ranges::find_if_not(rest, is_digit) - rest.begin();
      words += size <= 2 ? decimal(rest.substr(0, size), match.accent) : digits(rest.substr(0, size));
    } else {
      words += look_up(kAddressSigns, rest.substr(0, 1)).value();
    }
    words += ' ';
    rest.remove_prefix(size);
  }
  return phrase({words});
}

Rule::Reading read_telephone(const Match& match) {
  std::string words;
  for (const std::string_view group : split(match[0], "+()-. ")) words += (words.empty() ? "" : " , ") + digits(group);
  return phrase({match[0].starts_with('+') ? "plus" : "", words});
}

Rule::Reading read_version(const Match& match) {
  const std::vector<std::string_view> parts = split(match[0], ".");
  const bool is_host = parts.size() == 4;
  std::string words;
  for (const std::string_view part : parts) {
    if (!words.empty()) words += is_host ? " dot " : " point ";
    words += is_host && part.size() > 2 ? digits(part) : decimal(part, match.accent);
  }
  return phrase({words});
}

}  // namespace

std::vector<Rule> address_rules() {
  const std::string path = R"([\w./:@?=&#%+~-]{0,200}[\w/])";
  return {
      {R"((?i:https?://|ftp://|www\.))" + path, read_address},
      {R"([A-Za-z\d][\w.+-]{0,63}+@[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,5})", read_address},
      {R"([A-Za-z\d][\w-]{0,40}+(?:\.[\w-]{1,40}+){0,4}\.(?:com|org|net|edu|gov|io|ai|dev|app|info|co|uk|de|fr|eu){end})"
       R"((?:[/:])" +
           path + ")?",
       read_address},
      {R"((?:\+?1[-. ]?)?(?:\(\d{3}\) ?\d{3}[-. ]|\d{3}-\d{3}-|\d{3}\.\d{3}\.|\d{3} \d{3} )\d{4}{end})",
       read_telephone},
      {R"(\+\d{1,3}(?:[ -]\(?\d{1,6}\)?){1,4}[ -]\d{2,7}{end}|\+\d{8,15}{end})", read_telephone},
      {R"(0\d{2,4}(?:[ -]\d{3,7}){1,2}{end}|\d{4}(?: \d{4}){3}{end})", read_telephone},
      // "500-1000" is a range, and "2024-03-05" a date.
      {R"(\d{3}-(?!\d\d[05]0)\d{4}(?!-\d){end})", read_telephone},
      {R"((?![12]\d{3}-[01]\d-[0-3]\d(?!\d)|\d\d?-\d\d?-[12]\d{3}(?!\d))\d{1,6}(?:-\d{1,6}){2,5}{end})",
       read_telephone},
      {R"((?!\d\d?\.\d\d\.(?:19|20)\d\d(?!\d))\d{1,5}(?:\.\d{1,5}+){2,5})", read_version},
  };
}

}  // namespace spate::hub::english
