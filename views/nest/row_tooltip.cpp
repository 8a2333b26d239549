#include "views/nest/row_tooltip.h"

#include "views/nest/row_card.h"

#include <QStringList>

namespace lw {
namespace {

/// Such as "1.25 ms".
QString formatRowSeconds(double seconds) {
    for (const char* unit : {"s", "ms", "µs"}) {
        if (seconds >= 0.9995)
            return QString("%1 %2").arg(seconds, 0, 'g', seconds >= 999.5 ? 6 : 3).arg(unit);
        seconds *= 1000;
    }
    return QString("%1 ns").arg(seconds, 0, 'g', 3);
}

} // namespace

QString formatRowTooltip(const OutlineRow& row, const RowTime& time, const Kernel& kernel) {
    constexpr qsizetype maxCodeLength = 600;
    const QString code = toQString(row.text);
    QStringList lines{(row.isLoop ? toQString(row.name) + " = "
                                  : toQString(kernel.statements[row.statement].name) + ": ") +
                      (code.size() > maxCodeLength ? code.left(maxCodeLength) + "…" : code)};
    if (!row.guard.empty())
        lines << "Runs only if " + toQString(row.guard);
    for (const auto& [label, share] :
         {std::pair("Original", time.original), std::pair("Current", time.current)})
        if (share)
            lines << QString("%1: %2, %3 of the time")
                         .arg(label, formatRowSeconds(share->seconds),
                              formatTimeFraction(share->fraction));
    if (row.isParallel)
        lines << (*row.isParallel
                      ? "The iterations are independent and can run in parallel."
                      : "The loop carries a dependence from one iteration to a later one.");
    if (row.isVectorizable && row.isVectorCandidate)
        lines << (*row.isVectorizable
                      ? "The loop can be vectorized. Click the badge for the report."
                      : "The loop cannot be vectorized. Click the badge to see why.");
    lines << (row.isLoop ? "Drag to reorder or fuse. Right-click for other steps."
                         : "Double-click to type its body.");
    return lines.join('\n');
}

} // namespace lw
