#include "spate/hub/english/grammar.hpp"

#include <algorithm>

#include "spate/hub/english/spelling.hpp"

namespace spate::hub::english {
namespace {

constexpr std::string_view kDeterminers = "a an the my your his her its our their every each no any some another";
constexpr std::string_view kDemonstratives = "this that these those";
constexpr std::string_view kSubjects = "i you we they he she it who";
constexpr std::string_view kObjects = "me him us them it you";
constexpr std::string_view kPrepositions =
    "of in on at by for with from about into over under without through between after before during against near";
constexpr std::string_view kConjunctions = "and or but so if when while because as than which where then";
/// A bare verb follows these.
constexpr std::string_view kModals =
    "to will would shall should can could may might must do does did don't doesn't didn't won't wouldn't can't cannot "
    "couldn't shouldn't let's please i'll you'll he'll she'll we'll they'll i'd you'd we'd they'd";
constexpr std::string_view kFormsOfHave = "have has had having i've you've we've they've haven't hasn't hadn't";
constexpr std::string_view kFormsOfBe =
    "am is are was were be been being isn't aren't wasn't weren't i'm you're we're they're he's she's it's that's "
    "get gets got getting seem seems seemed feel feels felt";
constexpr std::string_view kDegrees = "very too so quite how fairly pretty rather";
/// These may stand between a verb and what shows it to be one.
constexpr std::string_view kAdverbs = "not never always often also just still already ever now usually really all both";

bool starts_object(std::string_view word) {
  return is_among(word, kDeterminers) || is_among(word, kObjects) || is_among(word, "this these those");
}

bool is_auxiliary(std::string_view word) {
  return word != "to" && (is_among(word, kModals) || is_among(word, kFormsOfBe) || is_among(word, kFormsOfHave));
}

bool is_content(std::string_view word) { return !word.empty() && !is_function_word(word); }

struct Neighbours {
  std::string_view earlier, before, after, later;
};

Neighbours neighbours_of(std::span<const std::string> clause, size_t index) {
  const auto at = [&](size_t place) { return place < clause.size() ? std::string_view(clause[place]) : ""; };
  size_t back = 1;
  const auto is_adverb = [&](size_t place) {
    // "the family record" has none.
    return is_among(at(place), kAdverbs) || (at(place).ends_with("ly") && !is_among(at(place - 1), kDeterminers));
  };
  while (back < 3 && is_adverb(index - back)) ++back;
  return {.earlier = at(index - back - 1), .before = at(index - back), .after = at(index + 1), .later = at(index + 2)};
}

/// "I used to" and "is used to it", but not "is used to cut".
Role role_of_used(const Neighbours& near) {
  if (near.after != "to") return Role::Any;
  if (!is_among(near.before, kFormsOfBe)) return Role::Past;
  const bool is_accustomed = near.later.empty() || starts_object(near.later) || near.later.ends_with("ing") ||
                             is_among(near.before, "am i'm you're we're he's she's get got getting");
  return is_accustomed ? Role::Past : Role::Any;
}

Role role_of_that(const Neighbours& near) {
  const bool starts_clause = starts_object(near.after) || is_among(near.after, kSubjects) || near.after == "there";
  if (near.after.empty() || near.before.empty()) return Role::Determiner;
  if (starts_clause) return Role::Any;
  return is_content(near.before) && !is_among(near.after, kPrepositions) ? Role::Any : Role::Determiner;
}

/// For verbs such as "read", whose past is spelt alike.
Role tense_of(std::span<const std::string> clause, const Neighbours& near) {
  if (is_among(near.before, kModals) || is_among(near.earlier, kModals) || near.before.empty()) return Role::Verb;
  const auto shows_past = [](const std::string& word) { return is_among(word, "yesterday ago last already was were"); };
  const bool is_past = is_among(near.before, kFormsOfHave) || is_among(near.earlier, kFormsOfHave) ||
                       is_among(near.before, kFormsOfBe) || is_among(near.before, "he she it") ||
                       std::ranges::any_of(clause, shows_past);
  return is_past ? Role::Past : Role::Verb;
}

Role role_of_any(std::string_view word, const Neighbours& near) {
  const Role nominal = is_content(near.after) ? Role::Modifier : Role::Noun;
  if (is_among(near.before, kFormsOfBe) || is_among(near.before, kDegrees)) return Role::Adjective;
  if (is_among(near.before, "more most less")) return Role::Modifier;
  if (is_among(near.before, kDeterminers) || (near.before.ends_with("'s") && near.before != "let's")) return nominal;
  if (is_among(near.before, kModals) || is_among(near.before, kSubjects)) return Role::Verb;
  if (is_among(near.before, kPrepositions) || is_among(near.before, kFormsOfHave)) return nominal;
  if (starts_object(near.after)) return Role::Verb;
  if (near.after == "of" || is_auxiliary(near.after) || is_among(near.before, kDemonstratives)) return nominal;
  if (near.before.empty() || is_among(near.before, kConjunctions)) return Role::Any;
  // A subject and its verb agree: "cats live", "John lives".
  const bool is_plural = (near.before.ends_with('s') && !near.before.ends_with("ss")) ||
                         is_among(near.before, "people children men women");
  if (is_among(near.before, kObjects) || (is_plural && !word.ends_with('s'))) return Role::Verb;
  const bool goes_on = !near.after.empty() && !is_among(near.after, kConjunctions);
  return word.ends_with('s') && !word.ends_with("ss") && !is_plural && goes_on ? Role::Verb : nominal;
}

}  // namespace

bool is_function_word(std::string_view word) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{kDeterminers, kDemonstratives, kSubjects, kObjects, kPrepositions,
                                              kConjunctions, kModals, kFormsOfHave, kFormsOfBe, kAdverbs},
      [&](std::string_view list) { return is_among(word, list); });
}

Role guess_role(std::span<const std::string> clause, size_t index) {
  const std::string& word = clause[index];
  const Neighbours near = neighbours_of(clause, index);
  if (word == "used") return role_of_used(near);
  if (word == "that") return role_of_that(near);
  const Role role = role_of_any(word, near);
  if (is_among(word, "read reread")) return is_among(near.before, kDeterminers) ? Role::Noun : tense_of(clause, near);
  if (word == "wound") return role == Role::Verb && !is_among(near.before, kModals) ? Role::Past : role;
  // The lexicons' other forms of these are much rarer than the rules above would make them.
  if (word == "minute") return is_among(near.after, "amount amounts detail details particles") ? role : Role::Noun;
  if (word == "learned") return is_among(near.before, kDeterminers) ? Role::Adjective : Role::Any;
  if (is_among(word, "close closer") && role != Role::Verb) {
    return word == "close" && role == Role::Noun && is_among(near.before, "a the") ? Role::Noun : Role::Any;
  }
  if (word == "invalid" && !is_among(near.before, kDeterminers)) return Role::Any;
  if (word == "invalid" && role == Role::Modifier) return Role::Any;
  return role;
}

}  // namespace spate::hub::english
