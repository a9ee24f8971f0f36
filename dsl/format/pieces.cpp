#include "spate/dsl/format/pieces.hpp"

#include <algorithm>

namespace spate::dsl::layout {

using syntax::Role;

Pieces::Pieces(std::string_view text, const std::vector<syntax::Token>& tokens) {
  size_t end_of_last = 0;
  for (const syntax::Token& token : tokens) {
    const auto start = static_cast<size_t>(token.text.data() - text.data());
    add_gap(text.substr(end_of_last, start - end_of_last), {.token = &token, .text = token.text});
    end_of_last = start + token.text.size();
  }
  all_.pop_back();  // The end of the text.
  pair_brackets();
  tidy_breaks();
  break_items(0, size());

  // From the end, so that one pass tells whether any line ends between a brace and its partner.
  size_t next_break = size();
  for (size_t at = size(); at-- > 0;) {
    if (all_[at].text == "{" && next_break <= all_[at].partner) spread(at);
    if (all_[at].breaks > 0 || all_[at].text.contains('\n')) next_break = at;
  }
}

/// Between two tokens lie only white space and comments.
void Pieces::add_gap(std::string_view gap, Piece next) {
  for (;;) {
    const std::string_view space = gap.substr(0, gap.find('/'));
    gap.remove_prefix(space.size());
    Piece piece = gap.empty() ? next : Piece{};
    piece.breaks = static_cast<uint32_t>(std::min<ptrdiff_t>(std::ranges::count(space, '\n'), 2));
    piece.old_indent = space.substr(space.rfind('\n') + 1);
    if (gap.empty()) return all_.push_back(piece);
    piece.text = gap.substr(0, gap.starts_with("//") ? gap.find('\n') : gap.find("*/", 2) + 2);
    gap.remove_prefix(piece.text.size());
    all_.push_back(piece);
  }
}

void Pieces::pair_brackets() {
  std::vector<size_t> open;
  for (size_t at = 0; at < size(); ++at) {
    if (all_[at].opens()) open.push_back(at);
    if (!all_[at].closes()) continue;
    all_[at].partner = open.back();
    all_[open.back()].partner = at;
    open.pop_back();
  }
}

void Pieces::tidy_breaks() {
  if (!all_.empty()) all_[0].breaks = 0;
  for (size_t at = 1; at < size(); ++at) {
    Piece& piece = all_[at];
    const Piece& before = all_[at - 1];
    if (before.opens() || piece.closes()) piece.breaks = std::min(piece.breaks, 1U);
    const bool follows_head = piece.text == "{" && !piece.is(Role::Plain) && before.token != nullptr;
    if (follows_head || (before.opens() && piece.closes())) piece.breaks = 0;
  }
}

void Pieces::break_before(size_t at) { all_[at].breaks = std::max(all_[at].breaks, 1U); }

void Pieces::break_items(size_t begin, size_t end) {
  bool has_own_line = begin == 0;  // Only comments lie between the start of the line and here.
  for (size_t at = begin; at < end; ++at) {
    const Piece& piece = all_[at];
    has_own_line |= piece.breaks > 0;
    if (piece.starts_item() && !has_own_line) break_before(at);
    if (piece.token != nullptr) has_own_line = false;
    if (piece.opens()) at = piece.partner;
  }
}

void Pieces::spread(size_t brace) {
  const size_t closer = all_[brace].partner;
  break_items(brace + 1, closer);
  break_before(closer);
  if (closer + 1 < size() && all_[closer + 1].is_else()) all_[closer + 1].breaks = 0;
}

bool Pieces::is_spaced(size_t at) const {
  const Piece& before = all_[at - 1];
  const Piece& piece = all_[at];
  const std::string_view text = piece.text;
  if (text == "," || text == ";" || text == ")" || text == "]") return false;
  if (before.text == "(" || before.text == "[") return false;
  if (before.token == nullptr || piece.token == nullptr) return true;
  // A dot would become part of the number.
  if (before.token->kind == syntax::TokenKind::Number &&
      (text == "." || (text == ".." && before.text.ends_with('.')))) {
    return true;
  }
  if (text == "}") return before.text != "{";
  if (piece.is(Role::Postfix)) return text == "{" && before.text == "struct";
  if (text == ":" || text == "." || before.text == ".") return false;
  return !piece.is(Role::Range) && !before.is(Role::Range) && !before.is(Role::Prefix);
}

}  // namespace spate::dsl::layout
