// LLVM's verbose assembly says in comments which loop each block is in, and where code was inlined.
#include "codegen/worker/compiler.h"
#include "codegen/worker/listing.h"

#include <QHash>
#include <QRegularExpression>

namespace lw {
namespace {

struct AssemblyLine {
    QString text;
    QString sourceLines;
    qsizetype blockIndex = 0;
};

class AssemblyParser {
public:
    void parseLine(const QString& line) {
        static const QRegularExpression blockStartPattern(
            R"(^(?:\.L(BB\d+_\d+):|(?:#|//) %bb\.|[A-Za-z_][\w.]*:))");
        static const QRegularExpression inLoopPattern(R"(in Loop: Header=(BB\d+_\d+))");
        static const QRegularExpression ignoredLinePattern(
            R"(^\s*(#|//|$)|^\.L(tmp|func_)|^\s+\.(?!long|quad|short|byte|zero))");
        if (const QRegularExpressionMatch blockMatch = blockStartPattern.match(line);
            blockMatch.hasMatch()) {
            label_ = blockMatch.captured(1);
            loopHeaders_.emplace_back();
        }
        if (line.contains("This Inner Loop Header"))
            innermostLoopIds_.insert(loopHeaders_.back() = label_, innermostLoopIds_.size());
        else if (const QRegularExpressionMatch match = inLoopPattern.match(line); match.hasMatch())
            loopHeaders_.back() = match.captured(1);
        if (line.startsWith("\t.section") || line.startsWith("\t.text") ||
            line.startsWith("\t.data"))
            isInCode_ = line.contains(".text") || line.contains(".rodata.cst");
        if (line.startsWith("\t.loc\t"))
            parseSourceLocation(line);
        else if (isInCode_ && !line.contains(ignoredLinePattern))
            addLine(line);
    }

    std::string formatListing() const {
        QString text;
        for (const auto& [lineText, sourceLines, blockIndex] : lines_)
            text += (innermostLoopIds_.contains(loopHeaders_[blockIndex])
                         ? QString::number(innermostLoopIds_[loopHeaders_[blockIndex]])
                         : "") +
                    '\t' + sourceLines + '\t' + lineText + '\n';
        return text.toStdString();
    }

private:
    void parseSourceLocation(const QString& line) {
        static const QRegularExpression locationPattern(R"(\.c:(\d+))");
        sourceLines_.clear();
        for (const QRegularExpressionMatch& match : locationPattern.globalMatch(line))
            sourceLines_ += match.captured(1) + ' ';
    }

    void addLine(QString line) {
        static const QRegularExpression commentPattern(
            R"(\s+(#|//) (?!\d+-byte (Folded )?(Spill|Reload)).*)");
        static const QRegularExpression paddingPattern(R"(\s{2,})");
        constexpr int mnemonicWidth = 11;
        const QStringList fields =
            line.remove(commentPattern).replace(paddingPattern, "  ").split('\t');
        const bool isInstruction = fields.size() > 1;
        if (!isInstruction && !line.startsWith('.') && !lines_.empty())
            lines_.emplace_back();
        lines_.push_back({isInstruction ? "  " + fields[1].leftJustified(mnemonicWidth) + ' ' +
                                              fields.mid(2).join(' ')
                                        : line,
                          isInstruction && !fields[1].startsWith('.') ? sourceLines_ : "",
                          loopHeaders_.size() - 1});
    }

    std::vector<AssemblyLine> lines_;
    QStringList loopHeaders_{""};                ///< For each block.
    QHash<QString, qsizetype> innermostLoopIds_; ///< Keyed by loop header.
    QString label_;
    QString sourceLines_;
    bool isInCode_ = true;
};

} // namespace

std::string generateAssemblyListing(const std::string& source) {
    AssemblyParser parser;
    for (const QString& line : QString::fromStdString(compileToAssembly(source)).split('\n'))
        parser.parseLine(line);
    return parser.formatListing();
}

} // namespace lw
