#pragma once

#include <span>
#include <string>

#include "spate/hub/english/lexicon.hpp"

namespace spate::hub::english {

/// Guesses a word's part of speech from its neighbours. The clause's words are in small letters.
Role guess_role(std::span<const std::string> clause, size_t index);

/// An article, a pronoun, a preposition, a conjunction or an auxiliary, in small letters.
bool is_function_word(std::string_view word);

}  // namespace spate::hub::english
