#include "lexer.hpp"

#include <algorithm>

#include "meshplan/core/error.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kNever = std::string_view::npos;

bool is_one_of(char c, std::string_view set) { return set.find(c) != kNever; }

bool opens_expansion(std::string_view text, std::size_t at) {
  return text[at] == '$' && at + 1 < text.size() && is_one_of(text[at + 1], "({[");
}

char closer_of(char opener) {
  switch (opener) {
    case '(':
      return ')';
    case '{':
      return '}';
    case '[':
      return ']';
    default:
      return opener;
  }
}

class ShellLexer {
 public:
  ShellLexer(std::string_view text, const std::string& source, int line)
      : text_(text), source_(source), line_(line) {}

  std::vector<ShellToken> run() && {
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
      if (looking_at("#")) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (!read_redirection() && !read_operator()) {
        const int line = line_;
        tokens_.push_back({ShellToken::Kind::kWord, read_word(), line});
        in_brackets_ = tokens_.back().text == "[[" || (in_brackets_ && tokens_.back().text != "]]");
      }
    }
    return std::move(tokens_);
  }

 private:
  struct PendingDocument {
    std::size_t token;
    std::string delimiter;
  };

  [[nodiscard]] bool looking_at(std::string_view sign) const { return text_.substr(at_).starts_with(sign); }

  std::string_view take_until(std::size_t end) {
    const std::string_view taken = text_.substr(at_, end - at_);
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    at_ += taken.size();
    return taken;
  }

  bool skip_continuation() {
    if (!looking_at("\\\n") && text_.substr(at_) != "\\") return false;
    take_until(at_ + 2);
    return true;
  }

  void skip_blanks() {
    while (at_ < text_.size()) {
      if (is_one_of(text_[at_], " \t")) {
        ++at_;
      } else if (!skip_continuation()) {
        return;
      }
    }
  }

  std::string read_word() {
    std::string word;
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (is_one_of(c, "'\"`") || opens_expansion(text_, at_) || (word.empty() && looking_at("(("))) {
        const std::size_t end = end_of_group(text_, at_);
        if (end == kNever) {
          throw InputError({source_, line_}, in_quotes(text_.substr(at_, 24)) + " is never closed");
        }
        word += take_until(end);
      } else if (is_one_of(c, " \t\n;&|()<>")) {
        break;
      } else if (!skip_continuation()) {
        word += take_until(at_ + (c == '\\' ? 2 : 1));
      }
    }
    return word;
  }

  bool read_operator() {
    if (looking_at("((")) return false;
    for (const std::string_view sign : {";;", "&&", "||", ";", "&", "|", "(", ")", "\n"}) {
      if (!looking_at(sign)) continue;
      tokens_.push_back({ShellToken::Kind::kOperator, std::string(sign), line_});
      take_until(at_ + sign.size());
      if (sign == "\n") read_documents();
      in_brackets_ = in_brackets_ && sign != "\n";
      return true;
    }
    return false;
  }

  bool read_redirection() {
    const std::size_t sign = text_.find_first_not_of("0123456789&", at_);
    if (sign == kNever || sign > at_ + 1 || !is_one_of(text_[sign], "<>")) return false;
    // Between double brackets it compares strings.
    if (in_brackets_) {
      tokens_.push_back({ShellToken::Kind::kWord, std::string(take_until(sign + 1)), line_});
      return true;
    }
    at_ = sign;
    const bool writes = looking_at(">");
    const bool document = looking_at("<<") && !looking_at("<<<");
    at_ = std::min(text_.find_first_not_of("<>&|-", at_), text_.size());
    skip_blanks();
    if (looking_at("(")) {
      take_until(end_of_group(text_, at_));
      return true;
    }
    std::string target = read_word();
    if (writes) written_ = target;
    if (document) {
      const bool quoted = std::erase_if(target, [](char c) { return is_one_of(c, "'\"\\"); }) > 0;
      pending_.push_back({tokens_.size(), target});
      tokens_.push_back({ShellToken::Kind::kHereDocument, "", line_ + 1, quoted});
    }
    return true;
  }

  void read_documents() {
    std::erase(written_, '"');
    for (const PendingDocument& document : pending_) {
      tokens_[document.token].file = written_;
      while (at_ < text_.size()) {
        const std::string_view line = take_until(std::min(text_.find('\n', at_), text_.size() - 1) + 1);
        if (trimmed(line) == document.delimiter) break;
        tokens_[document.token].text += line;
      }
    }
    pending_.clear();
    written_.clear();
  }

  std::string_view text_;
  const std::string& source_;
  int line_;
  std::size_t at_ = 0;
  std::vector<ShellToken> tokens_;
  std::vector<PendingDocument> pending_;
  std::string written_;  // the file that this line writes
  bool in_brackets_ = false;
};

}  // namespace

std::vector<ShellToken> lex_shell(std::string_view text, const std::string& source, int first_line) {
  return ShellLexer(text, source, first_line).run();
}

std::size_t end_of_group(std::string_view text, std::size_t start) {
  std::size_t at = start + (text[start] == '$' ? 1 : 0);
  std::string closers(1, closer_of(text[at]));
  for (++at; at < text.size() && !closers.empty(); ++at) {
    const char c = text[at];
    const char closer = closers.back();
    if (c == closer) {
      closers.pop_back();
    } else if (closer == '\'') {
      continue;
    } else if (c == '\\') {
      ++at;
    } else if (closer != '`' && opens_expansion(text, at)) {
      closers += closer_of(text[++at]);
    } else if (closer != '`' && (c == '`' || (closer != '"' && is_one_of(c, "'\"")) ||
                                 (is_one_of(c, "([") && closer_of(c) == closer))) {
      closers += closer_of(c);
    }
  }
  return closers.empty() ? at : kNever;
}

}  // namespace meshplan
