file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(views STATIC ${sources})
set_target_properties(views PROPERTIES AUTOMOC ON)
target_link_libraries(views PUBLIC model Qt6::Widgets Qt6::Svg PRIVATE PkgConfig::graphviz GIF::GIF)
file(GLOB icons ${LOOPWRIGHT_ICON_DIRECTORY}/*.svg)
qt_add_resources(views icons PREFIX /icons BASE ${LOOPWRIGHT_ICON_DIRECTORY} FILES ${icons})
group_unity_by_directory(views)
merge_unity_groups(panes common panes)
# app/ reuses this precompiled header, so it needs all these definitions: hence Qt6::Svg is PUBLIC.
precompile(views <QDialog> <QLabel> <QMainWindow> <QMouseEvent> <QPainter> <QPushButton>
           <QScrollArea> <QTimer> <nlohmann/json.hpp>)
