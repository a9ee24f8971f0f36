#include "spate/hub/english/words.hpp"

#include <algorithm>
#include <numeric>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/english/spelling.hpp"

namespace spate::hub::english {
namespace {

constexpr std::string_view kPrefixes =
    "un=ˌʌn|re=ɹˌi|pre=pɹˌi|non=nˌɑn|mis=mˌɪs|sub=sˌʌb|multi=mˌʌlti|kilo=kˈɪlə|milli=mˈɪlɪ|centi=sˈɛntɪ|"
    "micro=mˈIkɹO|nano=nˈænO|mega=mˈɛɡə|giga=ɡˈɪɡə|tera=tˈɛɹə|peta=pˈɛtə|kibi=kˈɪbi|mebi=mˈɛbi|gibi=ɡˈɪbi|tebi=tˈɛbi";

std::string lexicon_name(Accent accent, std::string_view grade) {
  return fmt::format("{}_{}.json", accent == Accent::British ? "gb" : "us", grade);
}

bool has_vowel_letter(std::string_view word) { return word.find_first_of("aeiouyAEIOUY") != std::string_view::npos; }

/// At hyphens, and where the case changes: "XMLHttp-thing" has three.
std::vector<std::string_view> parts_of(std::string_view word) {
  std::vector<std::string_view> parts;
  for (const std::string_view piece : split(word, "-")) {
    size_t begin = 0;
    for (size_t at = 1; at < piece.size(); ++at) {
      const std::string_view rest = piece.substr(at + 1);
      const bool starts_word = is_capital(piece[at - 1]) && !rest.empty() && is_small(rest[0]) && rest != "s";
      if (!is_capital(piece[at]) || !(is_small(piece[at - 1]) || starts_word)) continue;
      parts.push_back(piece.substr(begin, at - begin));
      begin = at;
    }
    parts.push_back(piece.substr(begin));
  }
  return parts;
}

/// Where most parts of a compound have a primary stress, the lighter half give theirs up.
void balance_stress(std::vector<Phonemes>& parts) {
  const auto is_stressed = [](const Phonemes& part) { return part.contains(kPrimary); };
  if (std::ranges::count_if(parts, is_stressed) <= (std::ssize(parts) + 1) / 2) return;
  std::vector<size_t> order(parts.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](size_t index) {
    const Phonemes& part = parts[index];
    const auto doubles = std::ranges::count_if(part, [](char32_t one) { return Phonemes(U"AIOQWYʤʧ").contains(one); });
    return std::tuple(is_stressed(part), std::ssize(part) + doubles, index);
  });
  order.resize(parts.size() / 2);
  for (const size_t index : order) parts[index] = with_stress(parts[index], Stress::Lowered);
}

}  // namespace

Words::Words(Accent accent, const std::filesystem::path& folder)
    : accent_(accent),
      gold_(folder / lexicon_name(accent, "gold")),
      silver_(folder / lexicon_name(accent, "silver")),
      espeak_(accent) {}

Phonemes Words::spell(std::string_view word) const {
  Phonemes phonemes;
  for (const char letter : lowered(word)) {
    if (!is_small(letter)) continue;
    const auto name = gold_.find(std::string{static_cast<char>(letter - 'a' + 'A')});
    if (!name || name->empty()) fail("the lexicon lacks the letter '{}'", letter);
    phonemes += *name;
  }
  phonemes = with_stress(phonemes, Stress::Lowered);
  if (const size_t last = phonemes.rfind(kSecondary); last != Phonemes::npos) phonemes[last] = kPrimary;
  return phonemes;
}

std::optional<Phonemes> Words::listed(std::string_view word, Usage usage) const {
  if (word.size() == 1 && is_letter(word[0])) return spell(word);
  if (word == "Ms") word = "Ms.";
  const bool is_acronym = is_in_capitals(word) && !usage.is_shouted;
  const Role role = !is_in_capitals(word) ? usage.role : is_acronym ? Role::Noun : Role::Any;
  if (auto exact = gold_.find(word, role, usage.is_last)) return exact->empty() ? spell(word) : exact;
  // Nearly any two letters are some rare word.
  if (word.empty() || (is_acronym && word.size() == 2)) return std::nullopt;
  if (!is_in_capitals(word) && std::ranges::any_of(word.substr(1), is_capital) && !word.contains('-')) {
    return std::nullopt;
  }

  const std::string small = lowered(word);
  std::string name = small;
  if (is_small(name[0])) name[0] = static_cast<char>(name[0] - 'a' + 'A');
  auto found = gold_.find(small, usage.role, usage.is_last);
  if (!found && !(is_acronym && word.size() <= 3)) {
    found = gold_.find(name, usage.role, usage.is_last);
    if (!found) found = silver_.find(small);
  }
  return found && found->empty() ? spell(word) : found;
}

std::optional<Phonemes> Words::inflected(std::string_view word, Usage usage) const {
  // "GPUs" is a plural, and "AWS" isn't.
  if (is_in_capitals(word) && word.size() <= 4 && !usage.is_shouted) return std::nullopt;
  const std::string small = lowered(word);
  const auto stem = [&](std::string_view ending, std::string_view restored, Role role) -> std::optional<Phonemes> {
    if (!small.ends_with(ending) || small.size() + restored.size() < ending.size() + 3) return std::nullopt;
    return listed(small.substr(0, small.size() - ending.size()).append(restored), {.role = role});
  };
  // As in "stopped" and "panicking".
  const auto doubled = [&](std::string_view ending) -> std::optional<Phonemes> {
    if (!small.ends_with(ending) || small.size() < ending.size() + 4) return std::nullopt;
    const std::string_view tail = std::string_view(small).substr(small.size() - ending.size() - 2);
    return tail[0] == tail[1] || tail.starts_with("ck") ? stem(tail.substr(1), "", Role::Verb) : std::nullopt;
  };

  auto found = small.ends_with("ss") ? std::nullopt : stem("s", "", usage.role);
  if (!found) found = stem("ies", "y", usage.role);
  if (!found && small.size() > 4 && is_among(small.substr(small.size() - 3), "ses xes zes hes oes")) {
    found = stem("es", "", usage.role);
  }
  if (found) return with_s(*found, accent_);

  found = stem("ed", "e", Role::Verb);
  if (!found) found = stem("ied", "y", Role::Verb);
  if (!found) found = stem("ed", "", Role::Verb);
  if (!found) found = doubled("ed");
  if (found) return with_ed(*found, accent_);

  found = stem("ing", "", Role::Verb);
  if (!found) found = stem("ing", "e", Role::Verb);
  if (!found) found = doubled("ing");
  if (!found) return std::nullopt;
  if (accent_ == Accent::British && small.ends_with("ring") && is_vowel(found->back() == U'ː' ? U'ə' : found->back())) {
    *found += U'ɹ';
  }
  return with_ending(with_stress(*found, Stress::Some), U"ɪŋ", accent_);
}

std::optional<Phonemes> Words::known(std::string_view word, Usage usage) const {
  const std::string_view stem = word.substr(0, word.size() - 1);
  if (word.size() > 2 && word.ends_with('s') && is_in_capitals(stem) && !stem.ends_with('\'')) {
    return with_s(say(stem), accent_);
  }
  return listed(word, usage).or_else([&] { return inflected(word, usage); });
}

std::optional<Phonemes> Words::contracted(std::string_view written, std::string_view word, Usage usage) const {
  const size_t mark = word.rfind('\'');
  if (mark == std::string_view::npos || mark == 0) return std::nullopt;
  const std::string ending = lowered(word.substr(mark + 1));
  if (!ending.empty() && !is_among(ending, "s d ll ve re")) return std::nullopt;
  if (ending.empty() && lowered(word).ends_with("in'") && !listed(word.substr(0, mark), usage)) {
    if (auto whole = known(lowered(word.substr(0, mark)) + 'g', usage); whole && whole->ends_with(U'ŋ')) {
      whole->back() = U'n';
      return whole;
    }
  }

  // The stem keeps its accents, for espeak-ng.
  const size_t written_mark = written.contains("’") ? written.rfind("’") : written.rfind('\'');
  const bool is_same_mark = to_ascii(written.substr(0, written_mark)) == word.substr(0, mark);
  Phonemes stem = say(is_same_mark ? written.substr(0, written_mark) : word.substr(0, mark),
                      {.role = Role::Noun, .is_shouted = usage.is_shouted});
  const bool is_open = is_vowel(stem.back()) || stem.back() == U'ː';
  if (ending.empty()) return stem;
  if (ending == "s") return with_s(stem, accent_);
  if (ending == "d") return with_ed(stem, accent_);
  if (ending == "re") return with_ending(stem, accent_ == Accent::British ? U"ə" : U"əɹ", accent_);
  if (ending == "ll") return is_open ? stem + U"l" : with_ending(stem, U"ᵊl", accent_);
  return is_open ? stem + U"v" : with_ending(stem, U"əv", accent_);
}

std::optional<Phonemes> Words::joined(std::string_view word, Usage usage) const {
  const std::vector<std::string_view> parts = parts_of(word);
  if (parts.size() < 2) return std::nullopt;
  std::vector<Phonemes> sounds;
  for (const std::string_view& part : parts) {
    if (std::ranges::none_of(part, is_letter)) continue;
    const bool is_inner = &part != &parts.front() && &part != &parts.back();
    const auto weak = look_up(is_inner ? "a=ɐ|to=tə|the=ðə" : sounds.empty() ? "Mc=mək|re=ɹˌi|de=dˌi" : "", part);
    const Phonemes sound = weak ? to_codes(*weak) : say(part, {.is_shouted = usage.is_shouted});
    if (!sounds.empty() && sounds.back() == U"ðə" && starts_with_vowel(sound)) sounds.back() = U"ði";
    sounds.push_back(sound);
  }
  if (sounds.size() == 2 && parts[0].size() == 1) {
    sounds[1] = with_stress(sounds[1], Stress::Lowered);
  } else {
    balance_stress(sounds);
  }
  return std::accumulate(sounds.begin(), sounds.end(), Phonemes());
}

std::optional<Phonemes> Words::derived(std::string_view word) const {
  for (size_t size = 2; size <= 5 && size + 4 <= word.size(); ++size) {
    const auto prefix = look_up(kPrefixes, word.substr(0, size));
    const auto rest = prefix ? known(word.substr(size), {.role = Role::Verb}) : std::nullopt;
    if (!rest) continue;
    Phonemes head = to_codes(*prefix);
    if (accent_ == Accent::British) {
      for (const auto& [american, british] : {std::pair(U'O', U'Q'), std::pair(U'æ', U'a'), std::pair(U'ɑ', U'ɒ')}) {
        std::ranges::replace(head, american, british);
      }
    }
    return head + with_stress(*rest, head.contains(kPrimary) ? Stress::Lowered : Stress::Full);
  }
  return std::nullopt;
}

std::optional<Phonemes> Words::compounded(std::string_view word) const {
  for (size_t size = 3; size + 4 <= word.size(); ++size) {
    const auto head = gold_.find(word.substr(0, size));
    const auto tail = head ? known(word.substr(size), {}) : std::nullopt;
    if (tail) return with_stress(*head, Stress::Full) + with_stress(*tail, Stress::Lowered);
  }
  return std::nullopt;
}

Phonemes Words::guessed(std::string_view written, std::string_view word) const {
  const std::string small = lowered(word);
  if (!has_vowel_letter(word) || (is_in_capitals(word) && word.size() <= 4)) return spell(word);
  // A name such as "Reginald" only seems to have a prefix.
  auto found = is_small(word[0]) ? derived(small) : std::nullopt;
  if (!found) found = espeak_.say(is_in_capitals(word) ? small : std::string(written));
  if (!found) found = derived(small);
  if (!found) found = compounded(small);
  return found ? *found : spell(word);
}

Phonemes Words::say(std::string_view written, Usage usage) const {
  const std::string word = to_ascii(written).value_or("");
  if (std::ranges::none_of(word, is_letter)) bug("'{}' was taken for a word", written);

  auto found = known(word, usage);
  // "résumé" isn't "resume".
  if (found && written.ends_with("é") && !is_vowel(found->back()) && found->back() != U'ː') {
    found = espeak_.say(std::string(written)).value_or(*found + U'A');
  }
  if (!found) found = contracted(written, word, usage);
  if (!found) found = joined(word, usage);
  if (!found) return guessed(written, word);
  if (std::ranges::none_of(word, is_capital)) return *found;
  return with_stress(*found, is_in_capitals(word) && !usage.is_shouted ? Stress::Full : Stress::Some);
}

}  // namespace spate::hub::english
