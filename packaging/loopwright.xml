<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-loopwright">
    <comment>Loopwright exploration</comment>
    <sub-class-of type="application/json"/>
    <icon name="loopwright"/>
    <glob pattern="*.loopwright"/>
  </mime-type>
  <mime-type type="application/x-jscop">
    <comment>Polly JSCoP kernel</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="*.jscop"/>
    <glob pattern="*.jscop.*" weight="40"/>
  </mime-type>
  <mime-type type="text/x-openscop">
    <comment>OpenScop kernel</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.scop"/>
  </mime-type>
  <mime-type type="application/x-sdfg">
    <comment>Stateful dataflow graph</comment>
    <sub-class-of type="application/json"/>
    <glob pattern="*.sdfg"/>
  </mime-type>
  <mime-type type="application/x-compressed-sdfg">
    <comment>Compressed stateful dataflow graph</comment>
    <sub-class-of type="application/gzip"/>
    <glob pattern="*.sdfgz"/>
  </mime-type>
  <mime-type type="text/x-llvm">
    <comment>LLVM IR</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.ll"/>
  </mime-type>
  <mime-type type="application/x-llvm-bitcode">
    <comment>LLVM bitcode</comment>
    <magic><match type="string" offset="0" value="BC\xc0\xde"/></magic>
    <glob pattern="*.bc"/>
  </mime-type>
  <mime-type type="text/x-mlir">
    <comment>MLIR module</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.mlir"/>
  </mime-type>
</mime-info>
