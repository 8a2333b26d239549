// Linked into the programs of the ThreadSanitizer build that use Qt.
//
// Debian's Qt is not instrumented and locks with futexes, so ThreadSanitizer misses the ordering
// that it guarantees. This file declares that ordering, instead of suppressing reports about the
// data that Qt passes between threads.
#include <QThread>
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>
#include <sched.h>

#include <cstdarg>

namespace {

/// Returns Qt's definition of a function that this file interposes.
template <class Function>
Function* findQtFunction(const char* mangledName) {
    auto* function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, mangledName));
    if (function == nullptr)
        qFatal("Qt does not export %s", mangledName);
    return function;
}

/// Wraps a queued call. Queuing it happens before the call, and the call before its destruction,
/// which either thread may perform.
class OrderedSlot : public QtPrivate::QSlotObjectBase {
public:
    explicit OrderedSlot(QSlotObjectBase* slot) : QSlotObjectBase(dispatchOperation), slot_(slot) {
        __tsan_release(this);
    }

private:
    static void dispatchOperation(int operation, QSlotObjectBase* base, QObject* receiver,
                                  void** arguments, bool* /*isEqual*/) {
        auto* self = static_cast<OrderedSlot*>(base);
        __tsan_acquire(self);
        if (operation == Call) {
            self->slot_->call(receiver, arguments);
            __tsan_release(self);
        } else if (operation == Destroy) {
            self->slot_->destroyIfLastRef();
            delete self;
        }
    }

    QSlotObjectBase* slot_;
};

} // namespace

bool QMetaObject::invokeMethodImpl(QObject* object, QtPrivate::QSlotObjectBase* slot,
                                   Qt::ConnectionType type, void* ret) {
    static auto* const invoke = findQtFunction<decltype(invokeMethodImpl)>(
        "_ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14Connection"
        "TypeEPv");
    return invoke(object, new OrderedSlot(slot), type, ret);
}

// The end of a thread happens before wait() returns.
void QThread::start(Priority priority) {
    static auto* const startThread =
        findQtFunction<void(QThread*, Priority)>("_ZN7QThread5startENS_8PriorityE");
    connect(this, &QThread::finished, [this] { __tsan_release(this); });
    startThread(this, priority);
}

bool QThread::wait(QDeadlineTimer deadline) {
    static auto* const waitForThread =
        findQtFunction<bool(QThread*, QDeadlineTimer)>("_ZN7QThread4waitE14QDeadlineTimer");
    const bool hasFinished = waitForThread(this, deadline);
    if (hasFinished)
        __tsan_acquire(this);
    return hasFinished;
}

// ThreadSanitizer defines this name.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" decltype(clone) __interceptor_clone;

// QProcess clones a child that shares the parent's memory. ThreadSanitizer handles every clone as
// a fork and would reset the parent's state in that child, so the child gets a copy instead.
// NOLINTNEXTLINE(modernize-avoid-variadic-functions)
extern "C" int clone(int (*fn)(void*), void* stack, int flags, void* arg, ...) noexcept {
    std::va_list optionalArguments;
    va_start(optionalArguments, arg);
    int* pidDescriptor = (flags & CLONE_PIDFD) != 0 ? va_arg(optionalArguments, int*) : nullptr;
    va_end(optionalArguments);
    return __interceptor_clone(fn, stack, flags & ~(CLONE_VM | CLONE_VFORK), arg, pidDescriptor,
                               nullptr, nullptr);
}
