#include "spate/dsl/format/layout.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>
#include <tuple>

#include "spate/compiler/base/text.hpp"

namespace spate::dsl::layout {
namespace {

using syntax::Role;

constexpr size_t kStep = 4;
constexpr size_t kWidth = 120;
constexpr size_t kCommentGap = 2;

struct Line {
  size_t indent = 0;
  std::string code;     ///< With its indentation. Empty for a blank line.
  std::string comment;  ///< A `//` comment that follows code.
};

/// The text between two brackets, or the whole file.
struct Level {
  size_t items = 0;         ///< The indentation of a line that starts an item.
  size_t continuation = 0;  ///< Of one that goes on with an item.
  size_t closer = 0;
  size_t head = 0;  ///< Of the line with the last `if`, `fn` or loop, whose body is indented from there.
};

std::string_view without_trailing_space(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\f\v") + 1);
}

/// A comment that starts a line takes its other lines along when it moves, if they all share its indentation.
std::string comment_text(const Piece& comment, std::optional<size_t> indent) {
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(comment.text, '\n')) {
    lines.push_back(without_trailing_space(std::string_view(line)));
  }
  const auto rest = std::span(lines).subspan(1);
  const bool moves = indent && std::ranges::all_of(rest, [&](std::string_view line) {
                       return line.empty() || line.starts_with(comment.old_indent);
                     });
  std::string text(lines[0]);
  for (std::string_view line : rest) {
    text += '\n';
    if (moves && !line.empty()) {
      text.append(*indent, ' ');
      line.remove_prefix(comment.old_indent.size());
    }
    text += line;
  }
  return text;
}

/// Of its last line.
size_t width_of(std::string_view code) { return count_characters(code.substr(code.rfind('\n') + 1)); }

class Layout {
 public:
  explicit Layout(Pieces pieces) : pieces_(std::move(pieces)) {}

  std::vector<Line> run() {
    std::vector<Line> lines;
    for (size_t at = 0; at < pieces_.size();) {
      if (pieces_[at].breaks > 1) lines.emplace_back();
      const size_t indent = indent_of(at);
      if (const std::optional<size_t> overflow = find_overflow(at, indent)) shorten(at, *overflow);
      lines.push_back(take_line(at, indent));
    }
    return lines;
  }

 private:
  bool continues_line(size_t at) const { return at < pieces_.size() && pieces_[at].breaks == 0; }

  /// A comment is indented as the token that it comes before.
  size_t indent_of(size_t start) {
    const Level& level = levels_.back();
    if (pieces_[start].closes()) return level.closer;
    next_token_ = std::max(next_token_, start);
    while (next_token_ < pieces_.size() && pieces_[next_token_].token == nullptr) ++next_token_;
    if (next_token_ == pieces_.size()) return 0;
    const Piece& first = pieces_[next_token_];
    if (first.is_else() || first.is(Role::Body)) return level.head;
    return first.starts_item() || first.closes() ? level.items : level.continuation;
  }

  /// The first token of the line that ends past the limit.
  std::optional<size_t> find_overflow(size_t start, size_t column) const {
    for (size_t at = start; at == start || continues_line(at); ++at) {
      const Piece& piece = pieces_[at];
      if (piece.text.contains('\n')) break;
      column += count_characters(piece.text) + (at > start && pieces_.is_spaced(at) ? 1 : 0);
      if (column > kWidth && piece.token != nullptr) return at;
    }
    return std::nullopt;
  }

  /// Spreads the braces of the line that lead up to this one by `else`, and those that follow it so.
  void spread_arms(size_t start, size_t brace) {
    std::vector<size_t> arms;
    for (size_t at = start; at == start || continues_line(at); ++at) {
      const Piece& piece = pieces_[at];
      if (!piece.opens() || (at < brace && piece.partner > brace)) continue;
      const bool has_else = continues_line(piece.partner + 1) && pieces_[piece.partner + 1].is_else();
      if (at == brace || (piece.is(Role::Body) && (has_else || at > brace))) arms.push_back(at);
      if (at == brace || piece.is(Role::Body)) {
        if (!has_else && at >= brace) break;
        if (!has_else) arms.clear();
      }
      at = piece.partner;
    }
    for (const size_t arm : arms) {
      if (pieces_[arm].partner > arm + 1) pieces_.spread(arm);
    }
  }

  /// Spreads the outermost braces around the overflow. With none, it breaks in the outermost brackets that allow it: at
  /// a comma, or else at the loosest operator; and failing that after an `=`.
  void shorten(size_t start, size_t overflow) {
    std::optional<size_t> best;
    std::tuple<bool, int, int> best_rank;
    const auto consider = [&](size_t at, std::tuple<bool, int, int> rank) {
      if (at == start || at > overflow || (best && rank > best_rank)) return;
      best = at;
      best_rank = rank;
    };
    int depth = 0;
    for (size_t at = start; at <= overflow; ++at) {
      const Piece& piece = pieces_[at];
      if (piece.starts_item() && at > start && !pieces_[at - 1].opens()) consider(at, {false, depth, 0});
      // A `-` that starts a line gets a warning.
      if (piece.is(Role::Binary)) consider(piece.text == "-" ? at + 1 : at, {false, depth, piece.token->precedence});
      if (piece.token != nullptr && piece.is(Role::Plain) && piece.text.ends_with('=')) consider(at + 1, {true, 0, 0});
      if (piece.closes()) --depth;
      if (!piece.opens() || at == overflow) continue;
      if (piece.partner < overflow || piece.partner == at + 1) {
        at = piece.partner;
      } else if (piece.text == "{") {
        return spread_arms(start, at);
      } else {
        ++depth;
      }
    }
    if (best) pieces_.break_before(*best);
  }

  /// Items line up after a bracket that they follow on its line.
  Level level_after(size_t opener, size_t indent, size_t column) const {
    const Piece& piece = pieces_[opener];
    size_t first = opener + 1;
    while (pieces_[first].token == nullptr && pieces_[first].breaks == 0) ++first;
    const size_t closer = piece.is(Role::Body) ? levels_.back().head : indent;
    const size_t items = piece.text == "{" || pieces_[first].breaks > 0 ? closer + kStep : column;
    while (pieces_[first].token == nullptr) ++first;
    return {.items = items, .continuation = items + (pieces_[first].starts_item() ? kStep : 0), .closer = closer};
  }

  bool is_head(size_t at) const {
    const std::string_view text = pieces_[at].text;
    if (text == "if") return at == 0 || !pieces_[at - 1].is_else();
    return text == "fn" || text == "for" || text == "while" || text == "loop";
  }

  Line take_line(size_t& at, size_t indent) {
    Line line{.indent = indent, .code = std::string(indent, ' ')};
    size_t column = indent;
    for (const size_t start = at; at == start || continues_line(at); ++at) {
      const Piece& piece = pieces_[at];
      std::string text = piece.token != nullptr
                             ? std::string(piece.text)
                             : comment_text(piece, at == start ? std::optional(indent) : std::nullopt);
      if (at > start && text.starts_with("//")) {
        line.comment = std::move(text);
        continue;
      }
      if (at > start && pieces_.is_spaced(at)) text.insert(0, 1, ' ');
      line.code += text;
      column = (text.contains('\n') ? 0 : column) + width_of(text);
      if (is_head(at)) levels_.back().head = indent;
      if (piece.opens()) levels_.push_back(level_after(at, indent, column));
      if (piece.closes()) levels_.pop_back();
    }
    return line;
  }

  Pieces pieces_;
  std::vector<Level> levels_{{.continuation = kStep}};
  size_t next_token_ = 0;
};

}  // namespace

std::string lay_out(Pieces pieces) {
  const std::vector<Line> lines = Layout(std::move(pieces)).run();
  const auto align = [](const Line& above, const Line& below) {
    return !above.comment.empty() && !below.comment.empty() && above.indent == below.indent;
  };
  std::string text;
  for (const auto run : lines | std::views::chunk_by(align)) {
    size_t widest = 0;
    for (const Line& line : run) widest = std::max(widest, width_of(line.code));
    for (const Line& line : run) {
      text += line.code;
      if (!line.comment.empty()) {
        const bool fits = widest + kCommentGap + count_characters(line.comment) <= kWidth;
        text.append(kCommentGap + (fits ? widest - width_of(line.code) : 0), ' ');
      }
      text += line.comment + '\n';
    }
  }
  return text;
}

}  // namespace spate::dsl::layout
