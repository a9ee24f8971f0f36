#include "spate/hub/english/numbers.hpp"
#include "spate/hub/english/rule.hpp"
#include "spate/hub/english/spelling.hpp"

// Abbreviations, initials and Roman numerals.
namespace spate::hub::english {
namespace {

/// A name follows these, so their dot ends no sentence.
constexpr std::string_view kTitles =
    "Mr=Mr|Mrs=Mrs|Ms=Ms|Dr=doctor|Prof=professor|St=saint|Mt=mount|Ft=fort|Sgt=sergeant|Capt=captain|Lt=lieutenant|"
    "Cpl=corporal|Cmdr=commander|mr=Mr|mrs=Mrs|dr=doctor|MR=Mr|MRS=Mrs";
/// Without the dot these are words or names.
constexpr std::string_view kDottedTitles =
    "Gen=general|Col=colonel|Maj=major|Gov=governor|Sen=senator|Rep=representative|Rev=reverend|Hon=honorable|"
    "Pres=president|Fr=father";
constexpr std::string_view kLinks =
    "e.g=for example|E.g=for example|i.e=that is|I.e=that is|vs=versus|Vs=versus|"
    "cf=compare|approx=approximately|Approx=approximately|viz=namely";
constexpr std::string_view kBeforeNumbers =
    "No=number|no=number|Nos=numbers|Fig=figure|fig=figure|Vol=volume|vol=volume|Ch=chapter|ch=chapter|p=page|pp=pages|"
    "Sec=section|Eq=equation|Art=article|Ext=extension|ext=extension|Apt=apartment|Rm=room|ca=circa|c=circa|"
    "Est=established|est=established|Tel=telephone";
constexpr std::string_view kShortForms =
    "Jr=junior|Sr=senior|St=street|Dr=drive|Ave=avenue|Blvd=boulevard|Rd=road|Ln=lane|Hwy=highway|Inc=incorporated|"
    "Ltd=limited|Corp=corporation|Bros=brothers|Dept=department|dept=department|Univ=university|govt=government|"
    "misc=miscellaneous|Esq=esquire|et al=and others|Ph.D=P.H.D.|PhD=P.H.D.|"
    "Feb=February|Aug=August|Sept=September|Oct=October|"
    "Nov=November|Dec=December|Tue=Tuesday|Tues=Tuesday|Thu=Thursday|Thurs=Thursday|Fri=Friday";
/// A dot after these is always a full stop.
constexpr std::string_view kUndottedForms =
    "w/o=without|N/A=not applicable|n/a=not applicable|and/or=and or|ok=OK|Ok=OK|JSON=Jason";
constexpr std::string_view kDottedForms =
    "Co=company|Mon=Monday|Wed=Wednesday|Sat=Saturday|Jan=January|Mar=March|Apr=April|Jun=June|Jul=July|Sep=September";

constexpr std::string_view kNumbered =
    "act appendix article book bowl chapter class episode level part phase scene section stage title type volume war";
constexpr std::string_view kRulers =
    "alexander benedict catherine charles edward elizabeth francis frederick george henry james john leo louis mary "
    "napoleon nicholas paul peter philip pius richard wilhelm william";

Rule table_rule(std::string_view table, const std::string& after) {
  return {R"((?<![\p{L}'’]))" + any_key(table) + "{end}" + after,
          [table](const Match& match) { return phrase({look_up(table, match[1]).value()}); }};
}

/// True of "on Main St." and "5th St.". In "Visit St. Paul" the capital only starts the sentence.
bool follows_street_name(const Match& match) {
  const size_t size = match.word_before().size();
  if (size == 0 || match.before.size() < size + 3) return false;
  const std::string_view name = match.before.substr(match.before.size() - size - 3);
  return is_digit(name[1]) || (is_capital(name[2]) && name[1] == ' ' && (is_small(name[0]) || is_digit(name[0])));
}

Rule::Reading read_title(const Match& match) {
  if (match[1] == "St" && follows_street_name(match)) return std::nullopt;
  return phrase({look_up(kTitles, match[1]).value()});
}

Rule::Reading read_roman(const Match& match) {
  int64_t value = 0;
  int64_t previous = 0;
  for (const char letter : match[0]) {
    const int64_t worth = letter == 'I' ? 1 : letter == 'V' ? 5 : letter == 'X' ? 10 : 50;
    value += worth > previous ? worth - 2 * previous : worth;
    previous = worth;
  }
  const std::string before = match.word_before();
  const bool is_name = !before.empty() && is_capital(match.before[match.before.size() - before.size() - 1]);
  // In "the part I like" it is a pronoun.
  if (is_among(before, kNumbered) && (is_name || match[0].size() > 1)) return phrase({cardinal(value, match.accent)});
  const bool is_clear = match[0] != "I" || match.after.empty() || std::string_view(".,;)").contains(match.after[0]);
  if (is_name && is_clear && is_among(before, kRulers)) {
    return phrase({"the", ordinal(value, match.accent)});
  }
  if (match[0].contains("II")) return phrase({cardinal(value, match.accent)});
  return std::nullopt;
}

}  // namespace

std::vector<Rule> abbreviation_rules() {
  return {
      // After a street's name and before a new sentence, "Dr." is no title.
      {any_key(kTitles) + R"((?:\.(?!\h(?:The|It|He|She|We|They|I)\h))?(?=\s{1,9}\p{Lu}|(?<=\.)\p{Lu}))", read_title},
      {R"((?|(Mrs?|Ms|Prof|mrs?|dr){end}{dot}|(?<=[Tt]he )(Dr){end}{dot}|(?<!\p{Ll} )(Dr){end}{dot}))", read_title},
      table_rule(kDottedTitles, R"(\.(?=\h\p{Lu}))"),
      table_rule(kLinks, R"(\.?)"),
      table_rule(kBeforeNumbers, R"(\.(?=\h?\d))"),
      table_rule(kDottedForms, R"(\.(?=,|\h[\p{Ll}\d]))"),
      {R"([Ee]tc{end}(?:\.(?=[,;:)?!]|\h\p{Ll}))?)", Token::Kind::Phrase, "etc"},
      table_rule(kUndottedForms, R"((?!['’-]\p{L}))"),
      table_rule(kShortForms, R"((?!['’-]\p{L}){dot})"),
      {R"(w/(?=\h))", Token::Kind::Phrase, "with"},
      {R"([Vv]\.(?=\h\p{Lu})(?<=\p{Ll} v\.))", Token::Kind::Phrase, "versus"},
      {R"(v(?=\d{1,3}\.\d))", Token::Kind::Phrase, "version"},
      {R"(([A-Z](?:\.[A-Z]){1,7})\.['’]s{end})",
       [](const Match& match) { return phrase({std::string(match[1]) + "'s"}); }},
      {R"(([A-Za-z](?:\.[A-Za-z]){1,7}){end}{dot})", [](const Match& match) { return phrase({match[1]}); }},
      {R"((?<=\h)(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<!\h){end}(?!-))", read_roman},
      // An initial.
      {R"((?<![\p{L}\d'’°])([A-HJ-Z]){dot}(?<=\.)(?=\h?\p{Lu}))",
       [](const Match& match) { return phrase({std::string(match[1]) + "."}); }},
  };
}

}  // namespace spate::hub::english
