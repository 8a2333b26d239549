#pragma once

#include "views/common/theme.h"

#include <QTextDocument>

namespace lw {

/// Returns the page, the contents or the search results at `url`, styled with `theme`. Each heading
/// has an anchor, and each link an absolute URL. Images are at most `maxImageWidth` wide.
std::unique_ptr<QTextDocument> createManualDocument(const QUrl& url, const Theme& theme,
                                                    int maxImageWidth, double pixelRatio);

} // namespace lw
