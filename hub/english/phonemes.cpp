#include "spate/hub/english/phonemes.hpp"

#include <algorithm>

namespace spate::hub::english {
namespace {

using namespace std::string_view_literals;

bool ends_in(std::u32string_view phonemes, std::u32string_view any) {
  return !phonemes.empty() && any.contains(phonemes.back());
}

char32_t weak_vowel(Accent accent) { return accent == Accent::British ? U'ɪ' : U'ᵻ'; }

}  // namespace

bool is_in_vocabulary(char32_t phoneme) {
  return U";:,.!?—…\"()“” \u0303ʣʥʦʨᵝꭧAIOQSTWYᵊabcdefhijklmnopqrstuvwxyz"
         U"ɑɐɒæβɔɕçɖðʤəɚɛɜɟɡɥɨɪʝɯɰŋɳɲɴøɸθœɹɾɻʁɽʂʃʈʧʊʋʌɣɤχʎʒʔˈˌːʰʲ↓→↗↘ᵻ"sv.contains(phoneme);
}

bool is_vowel(char32_t phoneme) { return U"AIOQWYaeiouæɐɑɒɔəɚɛɜɪʊʌᵻ"sv.contains(phoneme); }

bool starts_with_vowel(std::u32string_view phonemes) {
  const size_t first = phonemes.find_first_not_of(U"ˈˌ ");
  return first != std::u32string_view::npos && is_vowel(phonemes[first]);
}

Phonemes with_stress(Phonemes phonemes, Stress stress) {
  const bool has_primary = phonemes.contains(kPrimary);
  if (stress == Stress::None || (stress == Stress::Lowered && has_primary)) {
    std::erase(phonemes, kSecondary);
    std::ranges::replace(phonemes, kPrimary, kSecondary);
    if (stress == Stress::None) std::erase(phonemes, kSecondary);
  } else if (stress == Stress::Lowered || has_primary) {
    return phonemes;
  } else if (phonemes.contains(kSecondary)) {
    if (stress != Stress::Some) std::ranges::replace(phonemes, kSecondary, kPrimary);
  } else if (const auto vowel = std::ranges::find_if(phonemes, is_vowel); vowel != phonemes.end()) {
    phonemes.insert(vowel, stress == Stress::Full ? kPrimary : kSecondary);
  }
  return phonemes;
}

Phonemes with_s(Phonemes stem, Accent accent) {
  if (ends_in(stem, U"szʃʒʧʤ")) stem += weak_vowel(accent);
  stem += ends_in(stem, U"ptkfθ") ? U's' : U'z';
  return stem;
}

Phonemes with_ed(Phonemes stem, Accent accent) {
  if (ends_in(stem, U"td")) return with_ending(std::move(stem), Phonemes{weak_vowel(accent), U'd'}, accent);
  stem += ends_in(stem, U"pkfθʃsʧ") ? U't' : U'd';
  return stem;
}

Phonemes with_ending(Phonemes stem, std::u32string_view ending, Accent accent) {
  if (accent == Accent::American && stem.size() > 1 && stem.back() == U't') {
    if (const char32_t before = stem[stem.size() - 2]; is_vowel(before) || before == U'ɹ') stem.back() = U'ɾ';
  }
  stem += ending;
  return stem;
}

Phonemes as_trained(Phonemes phonemes) {
  std::ranges::replace(phonemes, U'ɾ', U'T');
  std::ranges::replace(phonemes, U'ʔ', U't');
  return phonemes;
}

}  // namespace spate::hub::english
