#include "spate/hub/english/lexicon.hpp"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/english/spelling.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/formats/mapped_file.hpp"

namespace spate::hub::english {

std::filesystem::path find_lexicons() {
  std::vector folders{executable_folder().parent_path() / "share/spate/misaki"};
#ifdef SPATE_MISAKI_DIR
  folders.emplace_back(SPATE_MISAKI_DIR);
#endif
  for (const std::filesystem::path& folder : folders) {
    if (std::error_code ignored; std::filesystem::exists(folder / "us_gold.json", ignored)) return folder;
  }
  fail("misaki's English lexicons, such as us_gold.json, aren't in {}", folders.front().string());
}

/// Fills the rows as the file is parsed: a tree of it would take several times the time and memory.
class Lexicon::Reader final : public nlohmann::json::json_sax_t {
 public:
  Reader(Lexicon& lexicon, std::string name) : lexicon_(lexicon), name_(std::move(name)) {}

  bool start_object(size_t) override { return ++depth_ <= 2 || refuse(); }
  bool end_object() override {
    --depth_;
    return true;
  }
  bool key(std::string& text) override {
    static const std::map<std::string, Role> kRoles{
        {"DEFAULT", Role::Any},   {"NOUN", Role::Noun},  {"VERB", Role::Verb},     {"VBD", Role::Past},
        {"ADJ", Role::Adjective}, {"ADV", Role::Adverb}, {"DT", Role::Determiner}, {"None", Role::Last}};
    if (depth_ == 1) {
      word_ = text;
      role_ = Role::Any;
    } else {
      const auto known = kRoles.find(text);
      role_ = known == kRoles.end() ? std::nullopt : std::optional(known->second);
    }
    return true;
  }
  bool string(std::string& sound) override { return add(sound); }
  bool null() override { return add(""); }

  bool boolean(bool) override { return refuse(); }
  bool number_integer(number_integer_t) override { return refuse(); }
  bool number_unsigned(number_unsigned_t) override { return refuse(); }
  bool number_float(number_float_t, const std::string&) override { return refuse(); }
  bool binary(binary_t&) override { return refuse(); }
  bool start_array(size_t) override { return refuse(); }
  bool end_array() override { return refuse(); }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    fail("{} isn't a lexicon: {}", name_, cause_of(error));
  }

 private:
  bool refuse() const { fail("{} isn't a lexicon: the entry '{}' holds something other than phonemes", name_, word_); }

  bool add(std::string_view sound) {
    if (depth_ == 0 || word_.size() + sound.size() > UINT16_MAX) return refuse();
    if (!role_) return true;
    lexicon_.rows_.push_back({.offset = lexicon_.pool_.size(),
                              .word_size = static_cast<uint16_t>(word_.size()),
                              .sound_size = static_cast<uint16_t>(sound.size()),
                              .role = *role_});
    lexicon_.pool_.append(word_).append(sound);
    return true;
  }

  Lexicon& lexicon_;
  std::string name_;
  std::string word_;
  std::optional<Role> role_;
  int depth_ = 0;
};

Lexicon::Lexicon(const std::filesystem::path& path) {
  const MappedFile file(path);
  Reader reader(*this, path.string());
  nlohmann::json::sax_parse(file.text(), &reader);
  const auto word = [this](const Row& row) { return word_of(row); };
  if (!std::ranges::is_sorted(rows_, {}, word)) std::ranges::sort(rows_, {}, word);
}

std::optional<Phonemes> Lexicon::find(std::string_view word, Role role, bool is_last) const {
  const auto rows = std::ranges::equal_range(rows_, word, {}, [this](const Row& row) { return word_of(row); });
  const Role first = role == Role::Modifier ? Role::Adjective : role;
  const Role second = role == Role::Modifier ? Role::Noun : role == Role::Past ? Role::Verb : role;
  for (const Role wanted : {is_last ? Role::Last : first, first, second, Role::Any}) {
    const auto row = std::ranges::find(rows, wanted, &Row::role);
    if (row == rows.end()) continue;
    Phonemes phonemes = to_codes({pool_.data() + row->offset + row->word_size, row->sound_size});
    if (!std::ranges::all_of(phonemes, is_in_vocabulary)) {
      fail("the lexicon's entry for '{}' isn't in Kokoro's alphabet", word);
    }
    return phonemes;
  }
  return std::nullopt;
}

}  // namespace spate::hub::english
