#include "spate/hub/english/rule.hpp"
#include "spate/hub/english/spelling.hpp"

// Punctuation, symbols, and at last whatever is left.
namespace spate::hub::english {
namespace {

constexpr std::string_view kSymbolNames =
    "&=and|+=plus|@=at|%=percent|<=less than|>=greater than|≤=less than or equal to|"
    "≥=greater than or equal to|≠=is not equal to|≈=approximately|×=times|÷=divided by|−=minus|±=plus or minus|"
    "√=the square root of|∞=infinity|°=degrees|°C=degrees Celsius|°F=degrees Fahrenheit|²=squared|³=cubed|§=section|"
    "¶=paragraph|©=copyright|®=registered|™=trademark|№=number|/=slash|\\=backslash|~=tilde|^=caret|#=hash|→=to|"
    "$=dollars|£=pounds|€=euros|¥=yen|₹=rupees|¢=cents";
constexpr std::string_view kGreekLetters =
    "α=alpha|β=beta|γ=gamma|δ=delta|Δ=delta|ε=epsilon|θ=theta|λ=lambda|μ=mu|µ=mu|π=pi|ρ=rho|σ=sigma|Σ=sigma|τ=tau|"
    "φ=phi|ω=omega|Ω=omega";
constexpr std::string_view kMarks =
    ".=.|,=,|;=;|:=:|!=!|?=?|…=…|(=(|)=)|[=(|]=)|{=(|}=)|“=“|”=”|„=“|«=“|»=”|。=.|，=,|、=,|！=!|？=?|：=:|；=;|（=(|"
    "）=)";

}  // namespace

std::vector<Rule> symbol_rules() {
  using enum Token::Kind;
  return {
      // Markdown's headings, quotations, bullets and rules.
      {R"((?<![^\n\x{FEFF}])(?:#{1,6}|>{1,6}|[-+*–])(?=\h)|[=_*~#]{3,200}|-{4,200}|~~)", Silent},
      {R"((?<=\d)[-–](?=\d{1,9}\h?=)|(?<=\d\h)[-–](?=\h\d{1,9}\h?=))", Phrase, "minus"},
      {R"((?<=\d|%|\d[AaPp][Mm]|\d\h[AaPp][Mm])[-–](?=[$£€]?\d)|(?<=\d\h|\d[ap]m\h)[-–](?=\h[$£€]?\d))", Phrase, "to"},
      {R"((?<=\d):(?=\d))", Phrase, "to"},
      {R"((?<=\d)[x*](?=\d)|(?<=\d\h)[x*](?=\h\d))",
       [](const Match& match) {
         return phrase({match[0] == "x" && !match.after.substr(0, 12).contains('=') ? "by" : "times"});
       }},
      {R"((?<=\d)x{end})", Phrase, "times"},
      {R"((?<=[\w)])\^(?=-?\w))", Phrase, "to the power of"},
      {R"(~(?=\h?[$£€]?\d))", Phrase, "about"},
      {R"((?<=\b[A-G])#)", Phrase, "sharp"},
      {R"(#(?=\d))", Phrase, "number"},
      {R"(#(?=\p{L}))", Phrase, "hashtag"},
      {R"((?<=[\p{L}\d])_(?=[\p{L}\d]))", Phrase, "underscore"},
      {R"((?<=[\p{L}\d])\.(?=[\p{Ll}\d])|(?<!\S)\.(?=\p{L}))", Phrase, "dot"},
      {"<=", Phrase, "less than or equal to"},
      {">=", Phrase, "greater than or equal to"},
      {R"(!=(?=\h))", Phrase, "is not equal to"},
      {"[-=]>", Phrase, "to"},
      {"==?", Phrase, "equals"},
      {any_key(kSymbolNames), [](const Match& match) { return phrase({look_up(kSymbolNames, match[1]).value()}); }},
      {R"((?<!\p{Greek}))" + any_key(kGreekLetters) + R"((?!\p{Greek}))",
       [](const Match& match) { return phrase({look_up(kGreekLetters, match[1]).value()}); }},

      {R"(\.(?:\h?\.){2,20}|\.\.)", Mark, "…"},
      {R"([—―]|--+|–|(?<=\h)-(?=\s))", Mark, "—"},
      {R"((?<![^\s\p{Z}(\[—–*_\x{FEFF}-])["](?=\S))", Mark, "“"},
      {"\"", Mark, "”"},
      {R"(\|)", Mark, ","},
      {any_key(kMarks),
       [](const Match& match) { return Token{.kind = Mark, .text = std::string(look_up(kMarks, match[1]).value())}; }},
      // A single quote can't be told from an apostrophe at a word's edge.
      {R"(['‘’‚ʼ´`*_‐‑•◦▪‣·¡¿‹›\p{Cf}\x{FE00}-\x{FE0F}-])", Silent},
      {R"((?s:.)(?:[^\x00-\xFF\p{Latin}\p{P}\p{Z}\p{Sc}\p{N}]|\p{M}){0,200})",
       [](const Match& match) { return Token{.kind = Unsayable, .text = std::string(match[0])}; }},
  };
}

}  // namespace spate::hub::english
