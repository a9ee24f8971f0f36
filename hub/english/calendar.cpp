#include <array>
#include <utility>

#include "spate/hub/english/numbers.hpp"
#include "spate/hub/english/rule.hpp"
#include "spate/hub/english/spelling.hpp"

// Dates, decades and times of day.
namespace spate::hub::english {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};

std::string_view month_named(std::string_view name) {
  for (const std::string_view month : kMonths) {
    if (month.starts_with(name.substr(0, 3))) return month;
  }
  return name;
}

/// As "oh five" or "forty".
std::string two_digits(std::string_view text, Accent accent) {
  return text.starts_with('0') ? "oh " + digits(text.substr(1)) : cardinal(value_of(text), accent);
}

struct Date {
  uint64_t day = 0;
  std::string_view month;
  std::string_view year;
  bool is_day_first = false;
};

Rule::Reading read_date(const Match& match, const Date& date) {
  if (date.day < 1 || date.day > 31) return std::nullopt;
  const std::string day = ordinal(date.day, match.accent);
  std::string years;
  if (date.year.size() == 2) years = two_digits(date.year, match.accent);
  if (date.year.size() == 4) years = year(value_of(date.year), match.accent);
  if (date.is_day_first) return phrase({match.word_before() == "the" ? "" : "the", day, "of", date.month, years});
  return phrase({date.month, match.accent == Accent::British ? "the" : "", day, years.empty() ? "" : ",", years});
}

Rule::Reading read_numeric_date(const Match& match, uint64_t day, uint64_t month, std::string_view years) {
  if (month > 12) std::swap(day, month);
  if (month < 1 || month > 12) return std::nullopt;
  return read_date(
      match,
      {.day = day, .month = kMonths.at(month - 1), .year = years, .is_day_first = match.accent == Accent::British});
}

/// The groups are the hour, the minutes, the seconds, and a or p.
Rule::Reading read_time(const Match& match) {
  const uint64_t hour = value_of(match[1]);
  const uint64_t seconds = value_of(match[3]);
  if (hour > 24) return std::nullopt;
  const bool has_half = !match[4].empty();
  std::string minutes;
  if (value_of(match[2]) != 0) {
    minutes = two_digits(match[2], match.accent);
  } else if (!has_half) {
    minutes = hour >= 1 && hour <= 12 ? "o'clock" : "hundred";
  }
  return phrase({cardinal(hour, match.accent), minutes,
                 seconds == 0 ? "" : "and " + cardinal(seconds, match.accent) + (seconds == 1 ? " second" : " seconds"),
                 has_half ? std::string(match[4]) + ".m." : ""});
}

Rule::Reading read_decade(const Match& match) {
  std::string words = year(value_of(match[1]), match.accent);
  if (words.starts_with("one ")) words.erase(0, 4);
  if (words.ends_with('y')) words.replace(words.size() - 1, 1, "ie");
  return phrase({words + "s"});
}

}  // namespace

std::vector<Rule> calendar_rules() {
  const std::string month =
      "(January|February|March|April|May|June|July|August|September|October|November|December|"
      "(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec){end}{dot})";
  const std::string day = R"((\d\d?)(?:st|nd|rd|th)?{end}(?![:.,]\d|%))";
  const std::string years = R"((?:,?\h([12]\d{3}){end})?)";
  return {
      {R"(([12]\d{3})[-/]([01]\d)[-/]([0-3]\d)(?!\d))",
       [](const Match& match) { return read_numeric_date(match, value_of(match[3]), value_of(match[2]), match[1]); }},
      {R"((?|(\d\d?)(/)(\d\d?)/(\d{4}|\d\d)|(\d\d?)([-.])(\d\d?)\2([12]\d{3})){end})",
       [](const Match& match) {
         const bool is_day_first = match.accent == Accent::British || match[2] == ".";
         return read_numeric_date(match, value_of(match[is_day_first ? 1 : 3]), value_of(match[is_day_first ? 3 : 1]),
                                  match[4]);
       }},
      {month + R"(\h)" + day + R"([-–])" + day + years,
       [](const Match& match) {
         return phrase({month_named(match[1]), ordinal(value_of(match[2]), match.accent), "to",
                        ordinal(value_of(match[3]), match.accent),
                        match[4].empty() ? "" : ", " + year(value_of(match[4]), match.accent)});
       }},
      {month + R"(\h)" + day + years,
       [](const Match& match) {
         return read_date(match, {.day = value_of(match[2]), .month = month_named(match[1]), .year = match[3]});
       }},
      {day + R"(\h(?:of\h)?)" + month + "{end}" + years,
       [](const Match& match) {
         return read_date(
             match,
             {.day = value_of(match[1]), .month = month_named(match[2]), .year = match[3], .is_day_first = true});
       }},
      {month + R"(\h([12]\d{3}){end})",
       [](const Match& match) { return phrase({month_named(match[1]), year(value_of(match[2]), match.accent)}); }},
      {R"((\d\d?)(?:[:.]([0-5]\d)(?::([0-5]\d))?)?\h?([AaPp])(?:[Mm]{end}|\.\h?[Mm]{end}{dot}))", read_time},
      {R"((\d\d?):([0-5]\d)(?::([0-5]\d))?(?!\d))", read_time},
      {R"(['’]?([12]\d\d0|1,000|[1-9]00?)['’]?s{end})", read_decade},
  };
}

}  // namespace spate::hub::english
