#include "spate/dsl/eval/object.hpp"

#include <algorithm>
#include <map>

namespace spate::dsl {

void Object::set(const Field& field) {
  const auto [entry, is_new] = positions_.emplace(field.name.text, fields_.size());
  if (is_new) {
    fields_.push_back(field);
  } else {
    fields_[entry->second] = field;
  }
}

void Object::inherit(const Parent& parent) {
  for (const Field& field : parent.object->fields_) set(field);
  broken |= parent.object->broken;
  parents_.push_back(parent);
}

const Field* Object::find(std::string_view name) const {
  const auto found = positions_.find(name);
  return found != positions_.end() ? &fields_[found->second] : nullptr;
}

bool Object::encloses(const Span& place) const {
  const auto position = [](const Span& at) { return std::pair(at.line, at.column); };
  return place.file == span.file && position(place) >= position(span) && position(place) <= position(source.end);
}

std::vector<Object::Parent> Object::path_to(const Span& place) const {
  std::map<const Object*, Parent> child_of;  // Breadth first, so that shared ancestors are visited once.
  std::vector<const Object*> queue{this};
  for (size_t next = 0; next < queue.size(); ++next) {
    const Object* reached = queue[next];
    if (reached->encloses(place)) {
      std::vector<Parent> path;
      for (; reached != this; reached = child_of[reached].object) path.push_back({reached, child_of[reached].span});
      std::ranges::reverse(path);
      return path;
    }
    for (const Parent& parent : reached->parents_) {
      if (child_of.emplace(parent.object, Parent{reached, parent.span}).second) queue.push_back(parent.object);
    }
  }
  return {};
}

}  // namespace spate::dsl
