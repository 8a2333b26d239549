// The buttons of the start page.
#pragma once

#include "model/reports/kernel_thumbnail.h"

#include <QAbstractButton>

namespace lw {

struct ExampleEntry {
    QString title;
    QString description;
    QString path;
    QString tag; ///< The format, or the length of a lesson.
};

struct ExampleSection {
    QString title;
    std::vector<ExampleEntry> entries;
};

/// A button that Return also activates, and that repaints on hover.
class StartButton : public QAbstractButton {
public:
    StartButton(const QString& title, const QString& description);

    /// `title` is plain text, without a mnemonic.
    void setTitle(const QString& title);

protected:
    const QString& getTitle() const { return title_; }
    bool isHighlighted() const { return underMouse() || hasFocus(); }
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString title_;
};

/// An icon and a left-aligned title.
class CommandButton : public StartButton {
public:
    CommandButton(const QIcon& buttonIcon, const QString& title);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
};

class ExampleCard : public StartButton {
    Q_OBJECT

public:
    explicit ExampleCard(ExampleEntry entry);

    const ExampleEntry& getEntry() const { return entry_; }
    const std::optional<KernelThumbnail>& getThumbnail() const { return thumbnail_; }
    void setThumbnail(KernelThumbnail thumbnail);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QPixmap renderThumbnail(QSize boxSize) const;

    ExampleEntry entry_;
    std::optional<KernelThumbnail> thumbnail_;
    QPixmap thumbnailPixmap_; ///< Null if it must be rendered again.
};

/// A file's name above its directory.
class RecentFileButton : public StartButton {
public:
    explicit RecentFileButton(const QString& path);

    QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString directory_;
};

} // namespace lw
