// The window's icons, from the Bootstrap set.
#pragma once

#include <QIcon>

namespace lw {

/// Returns the icon `name`, which takes the palette's text colour whenever it is painted.
QIcon getIcon(const QString& name);

} // namespace lw
