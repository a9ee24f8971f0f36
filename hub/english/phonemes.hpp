#pragma once

#include <string>
#include <string_view>

#include "spate/hub/english/pronouncer.hpp"

// In misaki's alphabet A, I, O, Q, W and Y are diphthongs, and a stress mark stands just before its vowel.
namespace spate::hub::english {

using Phonemes = std::u32string;

inline constexpr char32_t kPrimary = U'ˈ';
inline constexpr char32_t kSecondary = U'ˌ';

bool is_in_vocabulary(char32_t phoneme);
bool is_vowel(char32_t phoneme);
bool starts_with_vowel(std::u32string_view phonemes);

enum class Stress : uint8_t {
  None,     ///< No mark is left.
  Lowered,  ///< The primary becomes secondary.
  Some,     ///< A word without any gets a secondary.
  Raised,   ///< One step up.
  Full,     ///< It has a primary.
};
Phonemes with_stress(Phonemes phonemes, Stress stress);

Phonemes with_s(Phonemes stem, Accent accent);
Phonemes with_ed(Phonemes stem, Accent accent);
/// Adds an ending that starts with a vowel, before which an American t is a flap.
Phonemes with_ending(Phonemes stem, std::u32string_view ending, Accent accent);

/// Kokoro v1.0 learnt the flap as T, and the glottal stop as t.
Phonemes as_trained(Phonemes phonemes);

}  // namespace spate::hub::english
