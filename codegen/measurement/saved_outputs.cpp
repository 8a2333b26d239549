#include "codegen/measurement/saved_outputs.h"

#include "model/support/errors.h"

#include <QTemporaryDir>

namespace lw {

void SavedOutputs::assignOutputFiles(RunRequest& request) {
    if (const std::string key = encodeMessage(request); !directory_ || key != requestKey_) {
        directory_ = std::make_shared<QTemporaryDir>();
        requestKey_ = key;
    }
    if (!directory_->isValid())
        throw LimitExceeded("cannot create an output directory: " +
                            directory_->errorString().toStdString());
    for (std::size_t index = 0; index < request.arrays.size(); ++index)
        if (ArraySpec& spec = request.arrays[index];
            spec.isWritten && isFloating(spec.type) && spec.outputFile.empty())
            spec.outputFile = directory_->filePath(QString("%1.npy").arg(index)).toStdString();
}

} // namespace lw
