#include "spate/hub/english/numbers.hpp"
#include "spate/hub/english/rule.hpp"
#include "spate/hub/english/spelling.hpp"

// Money, measures, fractions and plain numbers.
namespace spate::hub::english {
namespace {

// A name is "singular,plural", or has a star where the plural has an s.
constexpr std::string_view kCurrencies =
    "$=dollar*|US$=U.S. dollar*|A$=Australian dollar*|C$=Canadian dollar*|£=pound*|€=euro*|¥=yen|₹=rupee*|₩=won|"
    "₽=rouble*|₿=bitcoin|USD=U.S. dollar*|GBP=pound*|EUR=euro*|JPY=yen|INR=rupee*|CHF=Swiss franc*";
constexpr std::string_view kSmallChange =
    "$=cent*|US$=cent*|A$=cent*|C$=cent*|€=cent*|USD=cent*|EUR=cent*|£=penny,pence|GBP=penny,pence";
constexpr std::string_view kScales =
    "k=thousand|K=thousand|m=million|M=million|mn=million|b=billion|B=billion|bn=billion|T=trillion|tn=trillion";
constexpr std::string_view kUnits =
    "%=percent|‰=per thousand|¢=cent*|°=degree*|°C=degree* Celsius|°F=degree* Fahrenheit|℃=degree* Celsius|"
    "℉=degree* Fahrenheit|° C=degree* Celsius|° F=degree* Fahrenheit|"
    "km=kilometer*|m=meter*|cm=centimeter*|mm=millimeter*|µm=micro-meter*|μm=micro-meter*|nm=nanometer*|mi=mile*|"
    "yd=yard*|ft=foot,feet|sq ft=square foot,square feet|"
    "kg=kilogram*|g=gram*|mg=milligram*|µg=microgram*|μg=microgram*|mcg=microgram*|lb=pound*|lbs=pound*|oz=ounce*|"
    "fl oz=fluid ounce*|L=liter*|l=liter*|ml=milliliter*|mL=milliliter*|gal=gallon*|tsp=teaspoon*|tbsp=tablespoon*|"
    "h=hour*|hr=hour*|hrs=hour*|min=minute*|mins=minute*|s=second*|sec=second*|secs=second*|ms=millisecond*|"
    "µs=microsecond*|μs=microsecond*|ns=nanosecond*|yr=year*|yrs=year*|"
    "mph=mile* per hour|kph=kilometer* per hour|mpg=mile* per gallon|fps=frame* per second|"
    "Hz=hertz|kHz=kilohertz|MHz=megahertz|GHz=gigahertz|dB=decibel*|"
    "kB=kilobyte*|KB=kilobyte*|MB=megabyte*|GB=gigabyte*|TB=terabyte*|PB=petabyte*|KiB=kibibyte*|MiB=mebibyte*|"
    "GiB=gibibyte*|TiB=tebibyte*|kbps=kilobit* per second|Mbps=megabit* per second|Gbps=gigabit* per second|"
    "px=pixel*|W=watt*|kW=kilowatt*|MW=megawatt*|GW=gigawatt*|kWh=kilowatt hour*|V=volt*|mV=millivolt*|kV=kilovolt*|"
    "mA=milliamp*|mAh=milliamp hour*|Ω=ohm*|kJ=kilojoule*|kcal=kilocalorie*|kPa=kilopascal*|hp=horsepower";
constexpr std::string_view kPeriods = "mo=month|month=month|year=year|week=week|wk=week|day=day|hour=hour|night=night";

std::string counted(std::string_view name, bool is_one) {
  if (name.contains(',')) return std::string(split(name, ",").at(is_one ? 0 : 1));
  std::string words(name);
  if (const size_t star = words.find('*'); star != std::string::npos) words.replace(star, 1, is_one ? "" : "s");
  return words;
}

std::string_view minus(std::string_view sign) { return sign.empty() ? "" : "minus"; }

/// As in "a $5 bill" and "a 2 kg bag".
bool describes_noun(const Match& match) { return is_among(match.word_before(), "a an") && !match.word_after().empty(); }

struct Money {
  std::string_view sign, currency, amount, upper, scale;
};

Token read_money(const Match& match, const Money& money) {
  const std::string_view name = look_up(kCurrencies, money.currency).value();
  const auto change = look_up(kSmallChange, money.currency);
  const size_t point = money.amount.find('.');
  const bool is_plain = money.upper.empty() && money.scale.empty();
  if (!is_plain || !change || point == std::string_view::npos || money.amount.size() != point + 3) {
    return phrase({minus(money.sign), decimal(money.amount, match.accent),
                   money.upper.empty() ? "" : "to " + decimal(money.upper, match.accent),
                   money.scale.empty() ? "" : look_up(kScales, money.scale).value_or(money.scale),
                   counted(name, (is_plain && money.amount == "1") || describes_noun(match))});
  }
  const std::string_view whole = money.amount.substr(0, point);
  const uint64_t cents = value_of(money.amount.substr(point));
  const bool has_whole = whole.find_first_not_of('0') != std::string_view::npos;
  std::string words;
  if (has_whole || cents == 0) {
    words = (has_whole ? decimal(whole, match.accent) : "zero") + " " + counted(name, whole == "1");
  }
  if (cents != 0)
    words += (has_whole ? " and " : "") + cardinal(cents, match.accent) + " " + counted(*change, cents == 1);
  return phrase({minus(money.sign), words});
}

/// The groups are the sign, the number, the unit and its power.
Rule::Reading read_measure(const Match& match) {
  const std::string_view power = match[4].empty() ? "" : match[4] == "²" ? "square" : "cubic";
  return phrase({minus(match[1]), decimal(match[2], match.accent), power,
                 counted(look_up(kUnits, match[3]).value(), match[2] == "1" || describes_noun(match))});
}

/// The groups are the whole number, the fraction and a unit.
Rule::Reading read_fraction(const Match& match) {
  const std::string plain = to_ascii(match[2]).value();
  const uint64_t above = value_of(plain.substr(0, plain.find('/')));
  const uint64_t below = value_of(plain.substr(plain.find('/')));
  const bool is_mixed = !match[1].empty();
  if (above == 0 || above >= below || plain == "9/11" ||
      (below > 16 && !is_among(std::to_string(below), "32 64 100"))) {
    if (is_mixed || !match[3].empty()) return std::nullopt;
    const bool is_idiom = is_among(plain, "24/7 9/11 50/50 20/20");
    return phrase({cardinal(above, match.accent), is_idiom ? "" : "over", cardinal(below, match.accent)});
  }
  std::string part = fraction(above, below, match.accent);
  if (is_mixed && above == 1) part.replace(0, 3, below == 8 || below == 11 ? "an" : "a");
  return phrase({is_mixed ? decimal(match[1], match.accent) + " and" : "", part,
                 match[3].empty() ? "" : counted(look_up(kUnits, match[3]).value(), !is_mixed)});
}

bool seems_a_year(const Match& match) {
  const uint64_t value = value_of(match[2]);
  if (match[2].size() != 4 || match[2].contains('.') || !match[1].empty() || value <= 1000 || value >= 2100) {
    return false;
  }
  const std::string next = match.word_after();
  const bool is_plural = (next.ends_with('s') && !is_among(next, "as is was has his its this")) || next == "people";
  return !is_plural || is_among(match.word_before(), "the in since by of its their our");
}

/// The groups are the sign, the number, and the s of a plural or a possessive.
Rule::Reading read_number(const Match& match) {
  const std::string_view text = match[2];
  const bool is_bare = text.find_first_of(",.") == std::string_view::npos;
  const bool follows_letter = !match.before.empty() && is_letter(match.before.back());
  const bool goes_on = !match.before.empty() && is_digit(match.before.back());  // A run too long for one token.
  std::string words;
  if (is_bare && (goes_on || (text.size() >= 7 && !text.ends_with("000")) || text == "911")) {
    words = digits(text);
  } else if (seems_a_year(match) || (is_bare && follows_letter && text.size() == 4)) {
    words = text[0] == '0' ? digits(text) : year(value_of(text), match.accent);
  } else {
    words = decimal(text, match.accent);
  }
  return phrase({minus(match[1]), words + (match[3].empty() ? "" : "'s")});
}

}  // namespace

std::vector<Rule> quantity_rules() {
  const std::string currency = any_key(kCurrencies);
  const std::string scale = R"((?:(?|\h(thousand|million|billion|trillion|bn)|)" + any_key(kScales) + "){end})?";
  // The dot of "2 lbs. of" belongs to the unit.
  const std::string unit = any_key(kUnits) + R"(([²³])?(?![\p{L}\d\p{M}&]|['’-]\p{L}|\.\p{L})(?:\.(?=\h\p{Ll}))?)";
  const std::string vulgar = "([¼-¾⅐-⅞])";
  return {
      {"{sign}" + currency + R"(\h?([-−])?{number}(?:[-–]\2?{number})?)" + scale,
       [](const Match& match) {
         return read_money(match, {.sign = match[1].empty() ? match[3] : match[1],
                                   .currency = match[2],
                                   .amount = match[4],
                                   .upper = match[5],
                                   .scale = match[6]});
       }},
      {"{sign}{number}" + scale + R"(\h?)" + currency + R"({end}(?!\.\d))",
       [](const Match& match) {
         return read_money(match, {.sign = match[1], .currency = match[4], .amount = match[2], .scale = match[3]});
       }},
      {R"((\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?i:st|nd|rd|th)(s?){end})",
       [](const Match& match) { return phrase({ordinal(value_of(match[1]), match.accent).append(match[2])}); }},
      {R"((\d)['’′]\h?(\d\d?)(?:["”″]|''))",
       [](const Match& match) {
         return phrase({digits(match[1]), "foot", cardinal(value_of(match[2]), match.accent)});
       }},
      {R"((?|(?:(\d{1,4})[\h-])?(?<![/\d])([1-9]\d{0,2}[/⁄][1-9]\d{0,2})(?![/\d]|[.,]\d)|(?:(\d{1,4})\h?)?)" + vulgar +
           R"()(?:\h?)" + unit + ")?",
       read_fraction},
      {R"({sign}{number}[eE]([-−])?\+?(\d{1,3}){end})",
       [](const Match& match) {
         return phrase({minus(match[1]), decimal(match[2], match.accent), "times ten to the power of", minus(match[3]),
                        cardinal(value_of(match[4]), match.accent)});
       }},
      {R"((?<!\p{L}){sign}{number}\h?)" + unit, read_measure},
      {R"({number}(?:in{end}|″))",
       [](const Match& match) {
         return phrase({decimal(match[1], match.accent), counted("inch,inches", match[1] == "1")});
       }},
      {R"((?<=[\d\p{L}²³])/(?:)" + any_key(kPeriods) + "{end}|" + unit + ")",
       [](const Match& match) -> Rule::Reading {
         // Only after a quantity: "and/s" has no unit.
         const size_t digit = match.before.find_last_of("0123456789");
         if (digit == std::string_view::npos || match.before.size() - digit > 8) return std::nullopt;
         if (!match[1].empty()) return phrase({"per", look_up(kPeriods, match[1]).value()});
         const std::string_view power = match[3].empty() ? "" : match[3] == "²" ? "squared" : "cubed";
         return phrase({"per", counted(look_up(kUnits, match[2]).value(), true), power});
       }},
      // The number of an item in a list doesn't end a sentence.
      {R"((?<![^\n])(\d\d?)[.)](?=\h+\p{L}))",
       [](const Match& match) { return phrase({decimal(match[1], match.accent), ","}); }},
      {R"({sign}{number}(['’]s{end})?)", read_number},
      {R"([０-９𝟎-𝟿]{1,18}|[⁰¹²³⁴-⁹]{2,9}|(?![²³])[\p{No}\p{Nl}])",
       [](const Match& match) -> Rule::Reading {
         const std::string plain = to_ascii(match[0]).value_or("");
         if (plain.empty() || plain.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
         return phrase({decimal(plain, match.accent)});
       }},
  };
}

}  // namespace spate::hub::english
